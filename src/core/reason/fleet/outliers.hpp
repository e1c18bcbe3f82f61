#pragma once

#include "reason/fleet/hardware.hpp"

namespace cuwhy::reason {

// Where a node differs from most of its group, in the facts that should be the same on all.
std::vector<Outlier> find_outliers(const HardwareGroup& group);

}  // namespace cuwhy::reason
