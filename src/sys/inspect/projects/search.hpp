#pragma once

#include "inspect/projects/project.hpp"

// Which files speak for a project.
namespace cuwhy::inspect {

Result<Done> survey_named_project(Survey& survey, const std::string& path);

// Of a folder's paths, nearest first, the nearest that name a framework. Also the builds of its CUDA
// code. Returns whether there is either.
bool survey_nearest_projects(Survey& survey, const std::string& folder, std::vector<std::string> paths);

}  // namespace cuwhy::inspect
