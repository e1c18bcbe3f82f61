#pragma once

#include "model/report.hpp"

namespace cuwhy::answers {

// Gives each diagnosis the one or two shipped threads that suit it best. No I/O.
void attach_threads(Report& report);

}  // namespace cuwhy::answers
