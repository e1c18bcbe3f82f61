#pragma once

#include <optional>
#include <vector>

#include "advise/prescribe/wishes.hpp"
#include "compat/kernels.hpp"
#include "setup/setup.hpp"

// The official builds of the three frameworks, in one shape.
namespace cuwhy::advise {

enum class Framework { torch, tensorflow, jax };

ProgramId id_of(Framework framework);
std::optional<Framework> framework_named(ProgramId name);
// "PyTorch".
std::string label_of(Framework framework);

struct Build {
    Framework framework = Framework::torch;
    Version version;
    Version cuda;  // for JAX, whose libraries float, the last of its major version
    Version cudnn;
    compat::KernelSet kernels;
    std::vector<Version> pythons;  // ascending
    std::string_view flavour;      // PyTorch's tag, or TensorFlow's package
    bool is_default = false;       // what a plain `pip install` brings on Linux
    bool on_windows = false;
    ComputeCapability oldest_gpu;  // that its CUDA and cuDNN know
    ComputeCapability newest_gpu;
    compat::Cpu cpu = compat::Cpu::x86_64;

    // "12.8", or for JAX "12".
    std::string cuda_name() const;
    // "PyTorch 2.7.1 with CUDA 12.8".
    std::string label() const;
};

// The builds that can be installed today, oldest release first. TensorFlow has none for Arm.
const std::vector<Build>& catalog(Framework framework, compat::Cpu cpu);

// What the user has, as far as the facts tell.
struct Installed {
    Framework framework = Framework::torch;
    std::optional<Version> version;
    std::optional<Version> cuda;
    bool cuda_is_known = false;  // rather than guessed
    std::optional<Version>
        latest_possible;  // stands in for an unknown version: by the CUDA, Python or kernels that are seen
    Wishes beside;
    compat::Cpu cpu = compat::Cpu::x86_64;
};
// Nothing if the failure is in none of the three.
std::optional<Installed> installed_framework(const Setup& setup);

}  // namespace cuwhy::advise
