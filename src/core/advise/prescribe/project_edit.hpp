#pragma once

#include "model/report.hpp"
#include "setup/setup.hpp"

namespace cuwhy::advise {

// Gives an installing fix, as its `code`, the lines for the file of a uv, Poetry or conda project, whose
// manager would otherwise put the old versions back.
void add_project_edit(Fix& fix, const Setup& setup);

}  // namespace cuwhy::advise
