#pragma once

#include "model/report.hpp"
#include "reason/weigh.hpp"

namespace cuwhy::reason {

// Finds the failures in the evidence and ranks their causes. Fixes and checks are remedy's to add.
Report explain(const Evidence& evidence, const ExplainOptions& options = {});

}  // namespace cuwhy::reason
