#pragma once

#include "inspect/python/packages.hpp"

namespace cuwhy::inspect {

// The packages that a prescription may move, and the pins by which any others hold them or PyTorch back.
// It comes after the survey of extensions.
void note_requirements(Survey& survey, const Packages& packages);

}  // namespace cuwhy::inspect
