#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

enum class Shell { posix, powershell, cmd };

// One word for the shell, quoted only if it has to be. Control codes become spaces.
std::string shell_quote(std::string_view word, Shell shell = Shell::posix);
// A command that may start with a quoted path, which PowerShell would only print.
std::string as_program(const std::string& command, Shell shell);

}  // namespace cuwhy
