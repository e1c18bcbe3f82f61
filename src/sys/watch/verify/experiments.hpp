#pragma once

#include "knowledge/causes.hpp"
#include "model/report.hpp"
#include "watch/job.hpp"
#include "watch/verify/placeholders.hpp"

namespace cuwhy::watch {

// A cause's experiment, made concrete for one job.
struct Experiment {
    Diagnosis candidate;
    const knowledge::ExperimentTemplate* rules = nullptr;
    host::Variables changes;  // an empty value removes the variable

    Job applied_to(Job job) const;
    // As a shell would take it: `CUDA_LAUNCH_BLOCKING=1`, `unset LD_PRELOAD`.
    std::string describe() const;
};

// In the order of the candidates. Left out are those that would change nothing, that repeat an earlier
// one, or that need what this machine lacks.
std::vector<Experiment> plan_experiments(const std::vector<Diagnosis>& candidates,
                                         const Placeholders& placeholders);

}  // namespace cuwhy::watch
