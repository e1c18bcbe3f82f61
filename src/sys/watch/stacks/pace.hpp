#pragma once

#include "model/stack.hpp"
#include "watch/witness/activity.hpp"

namespace cuwhy::watch {

// Of a process that had the same stack, ending in `line`, at two looks, by what /proc showed of it and of its
// descendants among `all`.
CallStack::Pace pace_at_one_line(const Frame& line, const Activity& own, const std::vector<Activity>& all);

}  // namespace cuwhy::watch
