#pragma once

#include "reason/job/effects.hpp"
#include "reason/job/job.hpp"

namespace cuwhy::reason {

// What ended the job's last attempt: without earlier attempts, what the job outlived, and what the
// scheduler's signal brought about.
struct Present {
    std::vector<Reading> readings;
    std::vector<Reading> outlived;
    std::vector<const Exit*> exits;
    std::vector<const Stand*> stands;
    std::vector<const Process*> processes;
    const Stop* stop = nullptr;
    std::vector<std::string> notes;  // on the earlier attempts
};

Present present_of(const Job& job);

// "job.log:212 (rank 3): RuntimeError: ..."
std::string cite(const Place& place, std::string_view text);

}  // namespace cuwhy::reason
