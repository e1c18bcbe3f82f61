#pragma once

#include "model/report.hpp"

namespace cuwhy {

// The answer of `cuwhy prescribe`: a fix, or else what stands in the way of one.
struct Prescription {
    std::string machine;  // what it is for, in words
    std::optional<Fix> fix;
    std::string obstacle;
    std::vector<std::string> warnings;
};

}  // namespace cuwhy
