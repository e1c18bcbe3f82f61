#pragma once

#include "inspect/survey.hpp"

namespace cuwhy::inspect {

bool is_project_file(std::string_view path);

// Adds to the snapshot's choices each way in which the file installs a framework. Returns whether it names
// one.
Result<bool> survey_project(Survey& survey, const std::string& path);

}  // namespace cuwhy::inspect
