#pragma once

#include "model/evidence.hpp"
#include "watch/job.hpp"

// The libraries' own error logs, sent to files that the job never sees.
namespace cuwhy::watch {

// The job with the logs of `libraries` (cuda, cudnn, nccl) switched on, except those that the user has set
// up.
Job with_side_logs(Job job, const std::vector<std::string>& libraries, const std::string& folder);

// Whether the command hands its environment to other machines or containers, which lack our folder.
bool starts_elsewhere(const Job& job);

// Empties the files that have grown large, and removes the oldest of too many.
void trim_side_logs(const std::string& folder);

// The last entries of each log, oldest file first; only those written within `period`.
Evidence read_side_logs(const std::string& folder, Duration period);

}  // namespace cuwhy::watch
