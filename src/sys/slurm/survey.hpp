#pragma once

#include "host/host.hpp"
#include "reason/fleet/fleet.hpp"

namespace cuwhy::slurm {

struct SurveyRequest {
    std::string partition;
    std::string node_list;
    std::vector<std::string> srun_options;
    std::vector<std::string> command;  // prints a snapshot, on each node
    std::chrono::seconds limit{60};
};

// Runs the command on every node through srun: those asked for, or else those of the allocation that this
// process is in. Fails only if Slurm cannot be asked or has no such nodes.
Result<std::vector<reason::Node>> survey_nodes(const SurveyRequest& request, const host::Host& host);

}  // namespace cuwhy::slurm
