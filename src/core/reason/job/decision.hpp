#pragma once

#include "reason/job/onset.hpp"

namespace cuwhy::reason {

// What an operator should do, where that is more than the first diagnosis's action or there is no
// diagnosis. Nothing for a job that is healthy, or that someone cancelled.
std::optional<Decision> decide(const Report& report, const Onset& onset, const Present& present,
                               const Job& job, const Ranks& ranks);

}  // namespace cuwhy::reason
