#pragma once

#include <string>
#include <vector>

#include "knowledge/rules.hpp"
#include "model/evidence.hpp"

namespace cuwhy::reason {

struct Sign {
    const Symptom* symptom;
    const knowledge::Signature* signature;
    double weight = 0;  // its say in the diagnosis; 0 for one that only supports the others
};

// One thing that went wrong, and the symptoms that belong to it.
struct Failure {
    std::vector<Sign> signs;  // in the order read
    Sign root;                // the most telling
    const Symptom* shown;     // the first real error
};

struct Timeline {
    std::vector<Failure> failures;
    std::vector<std::string> notes;
};

// Sets aside what the job recovered from and what merely echoes another failure, and groups the rest.
Timeline find_failures(const Evidence& evidence);

}  // namespace cuwhy::reason
