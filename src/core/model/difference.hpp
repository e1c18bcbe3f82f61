#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/id.hpp"

namespace cuwhy {

// One fact on which two snapshots disagree.
struct Difference {
    std::string fact;
    std::string subject;
    std::optional<std::string> a;  // absent if that snapshot lacks the fact
    std::optional<std::string> b;
    CauseId cause;  // of a fault that rests on it, and that only one side has
};

struct OneSidedFault {
    char side = 'a';
    CauseId cause;
    std::string summary;
};

struct Comparison {
    std::string name_a;
    std::string name_b;
    std::vector<OneSidedFault> faults;
    std::vector<Difference> differences;  // those with a cause first
    std::vector<std::string> warnings;
};

}  // namespace cuwhy
