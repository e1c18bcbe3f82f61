#pragma once

#include "inspect/survey.hpp"

namespace cuwhy::inspect {

// The display adapters that Device Manager lists.
void survey_adapters(Survey& survey);
// Its time limit and, `with_past`, the times that it has struck.
void survey_watchdog(Survey& survey, bool with_past);

}  // namespace cuwhy::inspect
