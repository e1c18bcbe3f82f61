#pragma once

#include <vector>

#include "model/evidence.hpp"

namespace cuwhy {

// The subject of a `torch.cuda` that was guessed from the release alone.
inline constexpr std::string_view kDefaultWheel = "default wheel";

// A fact that follows from `basis`. It is only assumed unless it is verified, and that is firm.
Fact derived(FactName name, std::string_view value, const Fact& basis, std::string reasoning,
             bool verified = true);

// The facts, and all that follows from them and from the traceback: a name gives a capability, line
// numbers give PyTorch's version, that gives its CUDA and its kernels.
Facts infer(Facts facts, const std::vector<Frame>& frames = {});

}  // namespace cuwhy
