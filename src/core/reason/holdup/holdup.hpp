#pragma once

#include "model/collectives.hpp"
#include "model/fact_name.hpp"
#include "reason/timeline/fates.hpp"

namespace cuwhy::reason {

// Who holds a job up, by its stacks and by the records of its collectives.
struct Holdup {
    enum class Kind {
        none,
        goes_on,   // nobody stayed where they were
        own_work,  // it waits for a rank that is at work, or for a DataLoader's workers
        partial,   // ranks wait, and the dumps do not show for whom
        all_wait,  // every rank is in the same collective
        apart,     // the ranks are not all at one place
    };

    Kind kind = Kind::none;
    std::vector<int> odd_ranks;  // empty if the ranks have no numbers, or none stands out
    std::vector<int> waiting_ranks;
    std::string odd_state;         // fit to follow "rank 3: "
    std::optional<FactValue> why;  // a value of job.straggler
    Place place;                   // of the first odd one
    std::string finding;           // a sentence
    bool is_settled = true;        // otherwise it may be a moment of a job that works
    std::string backend;
    std::vector<StackGroup> groups;
    std::vector<std::string> notes;
};

// The most telling of what follows.
Holdup find_holdup(const Job& job, const Present& present, bool known_silent);

// By looks at the processes, or by the tracebacks of their time-outs.
Holdup holdup_by_stacks(const std::vector<CallStack>& stacks, int world_size, bool known_silent);
Holdup holdup_by_recorder(const std::vector<std::shared_ptr<const FlightRecord>>& records);
Holdup holdup_by_ras(const std::vector<RasFinding>& findings);

}  // namespace cuwhy::reason
