#pragma once

#include "reason/inquiry.hpp"

// What trying something for real adds to an inquiry.
namespace cuwhy::reason {

// `step` tells how a rerun proved the cause. It takes the place of the first failure's suspects.
void admit_proof(Account proved, std::string step, Inquiry& inquiry);

// The files can suggest that there is no usable GPU where a kernel ran, as on unusual platforms.
void admit_working_gpu(Inquiry& machine);

// Puts the failure of a live rung before the faults that the machine's files show.
void admit_broken_rung(Inquiry rung, Inquiry& machine);

}  // namespace cuwhy::reason
