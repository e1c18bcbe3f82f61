#pragma once

#include "app/explain.hpp"

namespace cuwhy::app {

// Diagnoses a Slurm job from its output files and its state. `more_paths` are read too, such as dmesg.
Result<Report> explain_slurm_job(const std::string& id, const std::vector<std::string>& more_paths,
                                 const ExplainOptions& options, const inputs::OnProgress& on_progress = {},
                                 const host::Host& host = host::real());

}  // namespace cuwhy::app
