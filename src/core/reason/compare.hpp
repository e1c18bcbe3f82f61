#pragma once

#include "model/difference.hpp"
#include "model/snapshot.hpp"

namespace cuwhy::reason {

// Leaves out what differs between any two machines or moments, such as free memory and where the
// environment lives.
Comparison compare(const Snapshot& a, const Snapshot& b);

}  // namespace cuwhy::reason
