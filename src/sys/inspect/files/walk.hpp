#pragma once

#include "inspect/survey.hpp"

namespace cuwhy::inspect {

struct WalkLimits {
    int depth = 0;
    std::size_t folders = 0;
    bool quiet = false;  // about stopping at a limit
};

// The files below a folder, the nearest first. Leaves out hidden folders, headers, caches and Python
// environments, and enters no folder through a link.
std::vector<std::string> walk_files(Survey& survey, const std::string& top, const WalkLimits& limits);

}  // namespace cuwhy::inspect
