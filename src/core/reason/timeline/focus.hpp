#pragma once

#include "reason/timeline/onset.hpp"

namespace cuwhy::reason {

// Of one job's readings, those that bear on where its failure began, the likeliest first. The others get
// their fate: echoes, other hosts' Xids, and the copies of what many ranks repeat. Adds to the notes.
std::vector<Reading> focus_on(const Onset& onset, const Job& job, Present& present);

// What the onset shows that no line says by itself.
std::vector<Symptom> symptoms_of(const Onset& onset);

}  // namespace cuwhy::reason
