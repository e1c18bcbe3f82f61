#pragma once

#include <functional>

#include "watch/relay/feed.hpp"

namespace cuwhy::watch {

struct Supervision {
    // Runs in a process of its own, so that neither its crash nor its hang can touch the job. Once the
    // job has ended, a pending SIGTERM asks it to hurry.
    std::function<void(Feed&)> analyst;
    std::optional<Duration> stall;  // the silence that is worth a notice
    Duration analysis_limit{};      // after the job's end
    bool analyse_success = false;
};

// Runs the job as if cuwhy were not there, and returns when it and its analysis have ended. Leaves all
// signals blocked. Fails only if the job cannot be started; see spawn_job.
Result<Ending> supervise(const Job& job, const Supervision& supervision);

}  // namespace cuwhy::watch
