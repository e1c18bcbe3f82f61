#pragma once

#include "inspect/survey.hpp"

namespace cuwhy::inspect {

// The folder around an environment is its project only if a lock file lies there.
enum class Evident { by_lock_file, by_any_file };

// Notes which of uv, Poetry and conda installs the project in that folder, or the one that the file is of.
void note_project_manager(Survey& survey, const std::string& path, Evident evident);

}  // namespace cuwhy::inspect
