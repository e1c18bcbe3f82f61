#pragma once

#include <optional>

#include "compat/kernels.hpp"
#include "knowledge/tables.hpp"
#include "model/version.hpp"

// CUDA and cuDNN releases against drivers and GPUs.
namespace cuwhy::compat {

enum class Os { posix, windows };

// By major and minor; null for a release that the table lacks.
const knowledge::CudaReleasesRow* cuda_release(const Version& cuda);
// The first release that can compile for the GPU.
const knowledge::CudaReleasesRow* first_cuda_for(ComputeCapability gpu);
// The row itself, or else the nearest older one of the same major.
const knowledge::CudnnReleasesRow* cudnn_release(const Version& cudnn);

// native, gpu_too_new or gpu_too_old; nothing for an unknown release.
std::optional<Fit> cuda_fit(const Version& cuda, ComputeCapability gpu);
// Whether some release of that major version can compile for the GPU.
bool major_knows(int cuda_major, ComputeCapability gpu);
std::optional<Fit> cudnn_fit(const Version& cudnn, ComputeCapability gpu);

// A CUDA release's libraries run on later GPUs of a major that it knows, except that cuDNN for CUDA 9 fails
// on Turing.
inline bool is_served_by_its_generation(ComputeCapability gpu) {
    return gpu.number() != 75;
}

// The first driver that implements all of that release.
std::optional<Version> release_driver(const knowledge::CudaReleasesRow& row, Os os);
// The newest CUDA that a driver implements, as nvidia-smi's banner shows it.
std::optional<Version> cuda_ceiling(const Version& driver, Os os);
// The oldest driver that runs a program built with this CUDA, given that it needs no PTX compiled.
std::optional<Version> oldest_driver_for(const Version& cuda, Os os);

enum class DriverFit {
    full,
    minor_version,  // it runs, but cannot compile the build's PTX
    too_old,
};
DriverFit driver_fit(const Version& ceiling, const Version& cuda);

// The last driver branch for a GPU that NVIDIA has retired.
std::optional<int> last_driver_branch(ComputeCapability gpu);
// Whether the driver is of a later branch than that.
bool has_dropped(const Version& driver, ComputeCapability gpu);

}  // namespace cuwhy::compat
