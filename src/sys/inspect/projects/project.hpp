#pragma once

#include "inspect/survey.hpp"

namespace cuwhy::inspect {

bool is_project_file(std::string_view path);

enum class Pinning { no_framework, loose, held };

// Adds to the snapshot's choices what the file would install, if it holds a framework to a release.
Result<Pinning> survey_project(Survey& survey, const std::string& path);

}  // namespace cuwhy::inspect
