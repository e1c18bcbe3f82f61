#pragma once

#include "model/report.hpp"
#include "reason/weigh.hpp"

namespace cuwhy::reason {

// explain(), for evidence that may come from many ranks and files: finds the rank that failed first,
// diagnoses that failure, folds the ranks, and says what to do with the job.
Report explain_job(const Evidence& evidence, const ExplainOptions& options = {});

}  // namespace cuwhy::reason
