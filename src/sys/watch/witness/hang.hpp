#pragma once

#include "watch/witness/activity.hpp"
#include "watch/witness/testimony.hpp"

namespace cuwhy::watch {

// Says what each process is doing, and adds a symptom if that is one of the ways in which GPU jobs hang.
// Ranks that spin look like ranks that compute, so they count only if the job is `known_silent`.
void tell_of_hang(const host::Host& host, const std::vector<Activity>& activities, bool known_silent,
                  Testimony& testimony);

// If so, reading its memory map or environment could block.
bool is_stuck_in_driver(const std::vector<Activity>& activities);

}  // namespace cuwhy::watch
