#pragma once

#include "inspect/survey.hpp"

// Where the Pythons of Windows keep their programs and packages.
namespace cuwhy::inspect {

// Each of these is empty if there is none.
std::string windows_python_in(const host::Host& host, const std::string& prefix);
// The prefix that a path stands for: itself, its python.exe or site-packages, or an application's folder.
std::string windows_environment_of(const host::Host& host, const std::string& path);
// The Python in whose site-packages the file lies, on one of this machine's own drives.
std::string windows_python_holding(const host::Host& host, const std::string& file);

// Two prefixes, which may not exist: that of the application in whose folder we are, and that of a plain
// `python`.
std::string application_python_here(const host::Host& host);
std::string installed_windows_python(const host::Host& host);

struct WindowsLayout {
    std::string home;  // the folder of the python.exe that really runs
    std::string version;
    std::vector<std::string> import_folders;
    std::vector<std::string> sites;
};

WindowsLayout windows_layout(Survey& survey, const std::string& prefix);
bool is_embedded_python(const host::Host& host, const std::string& prefix);
bool is_from_the_store(std::string_view home);

}  // namespace cuwhy::inspect
