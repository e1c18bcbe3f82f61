#pragma once

#include "advise/prescribe/sets.hpp"
#include "model/report.hpp"

namespace cuwhy::advise {

// Gives an installing fix, as its `code`, the lines for the file of a uv, Poetry or conda project, whose
// manager would otherwise put the old versions back. A set that was asked for is installed by that manager.
void add_project_edit(Fix& fix, const PackageSet& set, const Setup& setup);

}  // namespace cuwhy::advise
