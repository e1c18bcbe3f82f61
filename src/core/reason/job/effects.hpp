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

struct Reading {
    const Symptom* symptom;
    const knowledge::Signature* signature;  // null for an error that is not about the GPU
    Effect effect;
};

std::vector<Reading> read_effects(const std::vector<Symptom>& symptoms);

// What symptoms that are alike have in common: the signature, or the type of the exception.
std::string kind_of(const Reading& reading);

}  // namespace cuwhy::reason
