#pragma once

#include "inspect/survey.hpp"

namespace cuwhy::inspect {

struct Environment {
    std::string prefix;  // empty if there is no Python
    std::string executable;
    std::string version;
    std::string installer;
    std::vector<std::string> sites;     // where imports are looked for, in Python's order
    std::vector<std::string> projects;  // the source folders of editable installs
    std::string home;  // only of an environment for Windows: the folder of the python.exe that really runs

    // The folder that `import name` would take; empty if there is none.
    std::string module(const host::Host& host, std::string_view name) const;
};

bool is_environment(const host::Host& host, const std::string& folder);
// A site-packages folder, or what `pip install --target` makes.
bool holds_packages(const host::Host& host, const std::string& folder);
// Fails if the folder is no environment.
Result<Environment> named_environment(Survey& survey, const std::string& folder);
// The one that `python` would run in. An image's variables are unknown, so its usual places come first.
Environment active_environment(Survey& survey, bool image);

}  // namespace cuwhy::inspect
