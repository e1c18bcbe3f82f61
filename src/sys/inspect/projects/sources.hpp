#pragma once

#include "inspect/survey.hpp"

namespace cuwhy::inspect {

// Notes the `source.` facts of the builds among a project's paths. Returns whether one compiles CUDA code.
bool survey_sources(Survey& survey, const std::string& folder, const std::vector<std::string>& paths);

}  // namespace cuwhy::inspect
