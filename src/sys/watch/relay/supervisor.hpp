#pragma once

#include <functional>

#include "watch/relay/feed.hpp"

namespace cuwhy::watch {

struct Supervision {
    // On Linux it runs in a process of its own, so that neither its crash nor its hang can touch the job.
    // Once the job has ended, it should heed asked_to_hurry().
    std::function<void(Feed&)> analyst;
    std::optional<Duration> stall;  // the silence that is worth a notice
    Duration analysis_limit{};      // after the job's end
    bool analyse_success = false;
};

// From now on no signal or Ctrl-C ends this process. Call it before opening anything.
void prepare_to_supervise();
// Runs the job as if cuwhy were not there, and returns when it and its analysis have ended. Fails only if
// the job cannot be started: with the system's errno, or 0 if the fault is ours.
Result<Ending> supervise(const Job& job, const Supervision& supervision);
// Ends this process as the job ended, by the same signal if there was one.
[[noreturn]] void end_like(const Ending& ending);

// For the analyst's report. Empties a regular file first, unless it is our own output.
Result<Done> overwrite(const std::string& path, std::string_view bytes);

}  // namespace cuwhy::watch
