#pragma once

#include "slurm/survey.hpp"

namespace cuwhy::slurm {

struct SlurmNode {
    reason::Node node;  // with a status if it is no use asking it
    std::string partition;
};

// The nodes that the request is about, as sinfo shows them.
Result<std::vector<SlurmNode>> list_nodes(const SurveyRequest& request, const host::Host& host);

// Whether the survey runs as steps of the job that this process is in.
bool surveys_own_allocation(const SurveyRequest& request, const host::Host& host);

}  // namespace cuwhy::slurm
