#pragma once

#include "watch/verify/experiments.hpp"

namespace cuwhy::watch {

// One run of the job, diagnosed.
struct Attempt {
    Ending ending;
    Report report;
    Duration last_output{};     // after its start
    host::Variables variables;  // of the process that used the GPU; empty if it was not seen
    std::vector<CallStack> stacks;
};

struct Outcome {
    enum class Kind { proved, revealed, disproved, unchanged, unclear };

    Kind kind = Kind::unclear;
    std::string why;

    std::string describe() const;
};

bool same_failure(const Attempt& first, const Attempt& second);
// How a rerun ended, for one that did not fail as the first run did: "it exited with status 0".
std::string describe_end(const Attempt& rerun);

// `revealed` means that the rerun's own first diagnosis is the plain form of the failure.
Outcome judge_rerun(const Experiment& experiment, const Attempt& control, const Attempt& rerun);

}  // namespace cuwhy::watch
