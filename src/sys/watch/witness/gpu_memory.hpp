#pragma once

#include "watch/witness/testimony.hpp"

namespace cuwhy::watch {

// The machine's facts after a job's end show a card that the job has left. This takes its figures of
// use out of `machine`, and tells instead how the card stood just before, where that is known.
void tell_of_gpu_memory(const Observations& seen, Facts& machine, Testimony& testimony);

}  // namespace cuwhy::watch
