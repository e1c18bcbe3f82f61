#pragma once

#include "knowledge/rules.hpp"
#include "model/evidence.hpp"

namespace cuwhy::reason {

// A symptom's place in the chain of cause and effect among ranks.
enum class Effect {
    aside,     // a warning or hint, which ends no rank
    kernel,    // in the kernel's log, so about a host
    own,       // the rank's own error
    reported,  // a launcher's word that a process died
    cut_off,   // the rank lost a peer, or NCCL failed for a reason that it does not give
    waited,    // the rank timed out, or was torn down
};

// What became of a symptom. Only one that stands or lingers can be a failure.
enum class Fate {
    stands,
    lingers,     // the job went on, but the fault is still there
    outlived,    // the job went on
    superseded,  // it ended an earlier attempt
    echo,        // it follows from another rank's end, or from the scheduler's signal
    foreign,     // the kernel reported it of another host or time
    repeat,      // another rank's copy stands for it
};

struct Reading {
    const Symptom* symptom;
    const knowledge::Signature* signature;  // null for an error that is not about the GPU
    Effect effect;
    Fate fate = Fate::stands;
};

Reading reading_of(const Symptom& symptom);
inline bool is_fallout(const Reading& reading) {
    return reading.effect == Effect::waited || reading.effect == Effect::cut_off;
}

// What symptoms that are alike have in common: the signature, or the type of the exception.
std::string kind_of(const Reading& reading);

}  // namespace cuwhy::reason
