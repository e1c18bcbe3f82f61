#pragma once

#include "advise/prescribe/choice.hpp"
#include "model/report.hpp"

// From a build to the command that installs it.
namespace cuwhy::advise {

// The framework first, then those of its companions that the user has, or may have.
std::vector<Install> packages_of(const Build& build, const Setup& setup);

bool brings_own_cuda(const Build& build);
// The first cuDNN that has dropped the GPU, if pip would bring such a one.
std::optional<Version> cudnn_to_stay_below(const Build& build, const Setup& setup);

// What follows `pip install`, quoted.
std::string pip_arguments(const Build& build, const Setup& setup, bool into_new_environment = false);
// For the installer that made the environment. The note says what else the build needs.
Fix install_in_place(const Build& build, const Setup& setup);

// conda's channels and package for a toolkit with nvcc; empty for a CUDA that has none.
std::string conda_toolkit(const Version& cuda);
// What old code will miss after the move; empty if nothing is known.
std::string removals(const Installed& installed, const Build& build);

// Joins sentences, leaving out empty ones.
std::string sentences(const std::vector<std::string>& parts);

}  // namespace cuwhy::advise
