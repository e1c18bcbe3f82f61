#pragma once

#include "advise/prescribe/catalog.hpp"

namespace cuwhy::advise {

// `source.torch` and `source.cuda`: what a project's sources are best built with on this machine. Empty if
// there are no sources, no GPU is known, or nothing serves it.
Facts plan_for_sources(const Setup& setup);

// Whether conda has an nvcc and a GCC for it.
bool has_conda_toolchain(const Version& cuda);

}  // namespace cuwhy::advise
