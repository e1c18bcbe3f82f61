#pragma once

#include "reason/inquiry.hpp"
#include "reason/timeline/timeline.hpp"

namespace cuwhy::reason {

// Adds the stacks, and puts the line of the process that hangs or crashed in place of a bystander's.
void add_whereabouts(const Timeline& timeline, Inquiry& inquiry);

// Adds what memory snapshots show.
void add_memory_use(const Evidence& evidence, Inquiry& inquiry);

}  // namespace cuwhy::reason
