#pragma once

#include "inspect/projects/project.hpp"

// Which files speak for a project.
namespace cuwhy::inspect {

Result<Done> survey_named_project(Survey& survey, const std::string& path);

// Of a folder's paths, nearest first, the nearest that name a framework. Returns whether one is held to a
// release.
bool survey_nearest_projects(Survey& survey, const std::string& folder, std::vector<std::string> paths);

}  // namespace cuwhy::inspect
