#pragma once

#include <map>

#include "host/host.hpp"

// Running one command on each node through srun, and telling the answers apart.
namespace cuwhy::slurm {

struct Reply {
    std::string node;
    std::string output;  // less its line feeds
    std::string complaint;
    bool ended = false;
};

// An srun with one task on each of that many nodes. `options` go before the command.
host::Child srun_on_each(std::size_t nodes, std::vector<std::string> options,
                         const std::vector<std::string>& command, std::chrono::milliseconds limit);
// Or srun would take its task for a step of the job that it was started from.
void forget_own_job(host::Child& srun, const host::Host& host);

// By task; -1 holds what srun itself printed.
std::map<std::int64_t, Reply> sort_replies(const host::Outcome& outcome);

}  // namespace cuwhy::slurm
