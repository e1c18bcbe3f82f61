#pragma once

#include <string>
#include <vector>

#include "util/result.hpp"

namespace cuwhy::app {

// For the tests. A line for each file, with four tab-separated fields: its path, the
// signatures that it matches, the one that leads, and `cause=share` for the first failure, as `explain` lists
// them.
Result<std::string> weigh(const std::vector<std::string>& paths);

}  // namespace cuwhy::app
