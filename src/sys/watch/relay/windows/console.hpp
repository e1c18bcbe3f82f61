#pragma once

#include <string>
#include <vector>

#include "host/windows/win32.hpp"

namespace cuwhy::watch {

enum class CursorsRow { left_out, included };

// As far back as the console keeps them: under Windows Terminal, that is one screen.
std::vector<std::string> console_lines(HANDLE console, CursorsRow last);

// From now on Ctrl-C, which the job gets from the console too, is only counted.
void count_interrupts();
int interrupts();

}  // namespace cuwhy::watch
