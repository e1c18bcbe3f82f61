#pragma once

#include <string>
#include <vector>

#include "model/capability.hpp"
#include "model/fact.hpp"

// Questions that several judges ask of the facts.
namespace cuwhy::reason {

// The subject of a `torch.cuda` that was guessed from the release alone.
inline constexpr std::string_view kDefaultWheel = "default wheel";

struct Gpu {
    ComputeCapability capability;
    std::string label;  // "the GeForce RTX 3090 (sm_86)"
    const Fact* fact;
};
std::vector<Gpu> gpus_in(const Facts& facts);

// The CUDA version that the failing program was built with; null if unknown or a CPU build.
const Fact* build_cuda(const Facts& facts);
// "PyTorch 2.5.1 with CUDA 12.4", "CUDA 9.0".
std::string build_label(const Facts& facts);

}  // namespace cuwhy::reason
