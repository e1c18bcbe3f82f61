#pragma once

#include "reason/timeline/fates.hpp"

namespace cuwhy::reason {

// The crash that ended the job, of the rank that failed first if that is known; null if there is none.
const CallStack* first_crash(const Present& present, std::optional<int> rank);

// Whether its native calls are known, and none of them was in GPU code or in what may have called it.
bool is_outside_gpu_code(const CallStack& crash);

// Whether all that the signature says is that some process crashed or went away.
bool only_tells_of_a_death(SignatureId signature);

// Whether the crash rules out the causes that the signature guesses from a death.
bool knows_better_than(const CallStack& crash, SignatureId signature);

// The kernel that faulted, and the processes that crashed at the same place as `crash`, which may be null.
std::vector<StackGroup> fault_groups(const Present& present, const CallStack* crash);

}  // namespace cuwhy::reason
