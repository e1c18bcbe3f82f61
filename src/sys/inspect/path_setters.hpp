#pragma once

#include "inspect/survey.hpp"

namespace cuwhy::inspect {

// Notes which line of a profile or activation script gives each entry of LD_LIBRARY_PATH and LD_PRELOAD.
void survey_path_setters(Survey& survey);

}  // namespace cuwhy::inspect
