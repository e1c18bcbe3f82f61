#pragma once

#include <string>
#include <vector>

#include "reason/inquiry.hpp"

namespace cuwhy::reason {

// One node's facts, or why there are none.
struct Node {
    std::string host;
    Facts facts;
    std::string status;                 // down, busy, silent or unreadable; empty if it answered
    std::string problem;                // with no status, what its answer lacks
    std::vector<std::string> warnings;  // its snapshot's own
};

// Each node's faults, folded, and how it differs from the nodes with the same hardware.
Inquiry compare_nodes(std::vector<Node> nodes);

}  // namespace cuwhy::reason
