#pragma once

#include "reason/fleet/fleet.hpp"

namespace cuwhy::reason {

// How many GPUs a node has. The bus shows them all, whatever the allocation hides or MIG splits.
std::optional<std::int64_t> installed_gpus(const Facts& facts);

struct HardwareGroup {
    std::string name;  // "8 x H100"
    std::vector<const Node*> nodes;
};

// Nodes that should be alike. One that lacks some or all of its GPUs stays with those that have them.
std::vector<HardwareGroup> group_by_hardware(const std::vector<const Node*>& nodes);

}  // namespace cuwhy::reason
