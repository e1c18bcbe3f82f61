#pragma once

#include "reason/timeline/failures.hpp"
#include "reason/timeline/fates.hpp"

namespace cuwhy::reason {

// The facts and cues: all from the files of the failures, and from the other files those that are new.
// None is from a kernel's report of another host or time.
Evidence context_of(const std::vector<Failure>& failures, const Present& present, const Job& job,
                    const Evidence& all);

}  // namespace cuwhy::reason
