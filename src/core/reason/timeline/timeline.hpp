#pragma once

#include "reason/timeline/failures.hpp"
#include "reason/timeline/onset.hpp"

namespace cuwhy::reason {

// What happened to a job, or in a lone log or a thread: the fate of each error, how each rank ended, and
// the failures that are left to explain. It refers to the evidence that it was made from.
struct Timeline {
    explicit Timeline(const Evidence& evidence);

    // The line to show: the failure's own, or where the job's failure began if that is elsewhere.
    std::optional<Quote> first_failure(const Failure* explained) const;
    const Symptom* symptom_at(const Place& place) const;

    Job job;
    Remarks remarks;
    Present present;
    Ranks ranks;
    Holdup holdup;
    Onset onset;
    const CallStack* crash;
    bool is_one_job;  // with ranks or a launcher, as opposed to a lone log, a thread or unrelated files
    std::vector<Symptom> unspoken;  // what the onset shows that no line says
    std::vector<Failure> failures;
    const Symptom* other_error = nullptr;  // what the job died of, if no failure explains that
    Evidence context;                      // the facts and cues that bear on them
    std::vector<std::string> hosts_alike;  // of the ranks that ended as the one that is shown
};

}  // namespace cuwhy::reason
