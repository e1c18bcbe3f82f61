#pragma once

#include <string>
#include <vector>

#include "util/result.hpp"

// Windows hands a program one line, which it splits itself.
namespace cuwhy::host {

// The line that Microsoft's C runtime splits into these words.
std::string command_line(const std::vector<std::string>& words);

bool is_batch_file(std::string_view path);
// cmd.exe's line to run the batch file that comes first. Fails on a word that cmd would not take as text.
Result<std::string> batch_command_line(const std::vector<std::string>& words);

}  // namespace cuwhy::host
