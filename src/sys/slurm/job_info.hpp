#pragma once

#include "host/host.hpp"

namespace cuwhy::slurm {

// What Slurm remembers of a job. Unknown parts are empty or zero.
struct SlurmJob {
    std::string id;      // as it was asked for
    std::string number;  // by which srun knows it, which differs for an array's task
    std::string state;
    std::string node_list;
    int tasks = 0;
    std::int64_t started = 0;
    std::string folder;
    std::vector<std::string> outputs;  // of the batch script
    std::string unknown_because;       // why Slurm does not know it
};

// From the controller, which forgets a job minutes after its end, or else from the accounts.
Result<SlurmJob> look_up_job(const std::string& id, const host::Host& host);

// Its outputs, and the files and folders beside them that bear its number: those of its steps and tasks.
std::vector<std::string> files_of_job(const SlurmJob& job, const host::Host& host);

}  // namespace cuwhy::slurm
