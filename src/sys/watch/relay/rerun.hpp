#pragma once

#include <functional>

#include "watch/job.hpp"

namespace cuwhy::watch {

struct Observer {
    std::function<void(int pid)> started;
    std::function<void(std::string_view)> output;  // both streams
};

// Runs the job apart from the terminal, with empty input. At the limit, or when asked to hurry,
// it ends the job's process group.
Result<Ending> rerun(const Job& job, Duration limit, const Observer& observer);

// Whether there has been a Ctrl-C since the job's end.
bool asked_to_hurry();

}  // namespace cuwhy::watch
