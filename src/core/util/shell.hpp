#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

enum class Shell { posix, powershell };

// One word for the shell, quoted only if it has to be. Control codes become spaces.
std::string shell_quote(std::string_view word, Shell shell = Shell::posix);

}  // namespace cuwhy
