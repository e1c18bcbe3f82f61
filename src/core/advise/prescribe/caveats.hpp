#pragma once

#include "advise/prescribe/sets.hpp"

// What a prescription takes for granted, in words.
namespace cuwhy::advise {

// "sm_61 and sm_120".
std::string gpu_list(const Target& target);
// That knows the GPUs, and runs what is built with that CUDA.
Version oldest_driver(const Version& cuda, const Target& target, compat::Os os);
// The assumptions that the user has to check; empty if there are none.
std::string unknowns(const PackageSet& set, const Target& target);
// A build can run on a GPU that its CUDA does not know, but cannot compile for it.
std::string compile_warning(const Build& build, const Target& target);

// For a framework whose catalog for Arm is empty.
std::string lacks_cuda_on_arm(Framework framework);

}  // namespace cuwhy::advise
