#pragma once

#include <string>
#include <vector>

// For those who use no terminal.
namespace cuwhy::cli {

// By a double click, or with files dropped on it.
bool is_started_from_desktop(const std::vector<std::string>& arguments);
// Checks the machine, or explains or checks the files, and shows the result in the browser.
int run_from_desktop(const std::vector<std::string>& paths);

}  // namespace cuwhy::cli
