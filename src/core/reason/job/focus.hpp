#pragma once

#include "reason/job/onset.hpp"

namespace cuwhy::reason {

// The evidence that bears on where the failure began: without its echoes, without other hosts' Xids, and
// with one copy of what many ranks repeat. Adds to the notes what it set aside.
Evidence focus_on(const Onset& onset, const Present& present, const Job& job, const Evidence& evidence,
                  std::vector<std::string>& notes);

// For many files that are not one job's: one copy of each symptom, fact and cue that they repeat.
Evidence without_repeats(const Job& job, const Evidence& evidence);

}  // namespace cuwhy::reason
