#pragma once

#include "model/evidence.hpp"
#include "watch/witness/activity.hpp"

namespace cuwhy::watch {

// Takes the stack of each Python among these processes, twice. What could not be read is a warning.
Evidence look_at_pythons(const std::vector<Activity>& activities);

// Those that the hooks wrote to `folder` within `period`.
std::vector<CallStack> crashes_in(const std::string& folder, Duration period);

}  // namespace cuwhy::watch
