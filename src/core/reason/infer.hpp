#pragma once

#include <vector>

#include "model/evidence.hpp"

namespace cuwhy::reason {

// The facts, and all that follows from them and from the traceback: a name gives a capability, line
// numbers give PyTorch's version, that gives its CUDA and its kernels.
Facts infer(Facts facts, const std::vector<Frame>& frames = {});

}  // namespace cuwhy::reason
