#pragma once

#include "reason/timeline/failures.hpp"
#include "reason/timeline/job.hpp"

namespace cuwhy::reason {

// The facts and cues: all from the files of the failures, and from the other files those that are new.
Evidence context_of(const std::vector<Failure>& failures, const Job& job, const Evidence& all);

}  // namespace cuwhy::reason
