#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/capability.hpp"

namespace cuwhy::compat {

struct GpuModel {
    std::string name;
    std::optional<ComputeCapability> capability;  // absent if the name fits several models
    std::optional<double> memory;                 // in bytes; absent if it came in several sizes
    bool verified = false;
};

// A name as a tool prints it or a person types it: "NVIDIA A100-SXM4-40GB", "rtx2080ti", "3090".
std::optional<GpuModel> find_gpu(std::string_view name);
// The GPUs that a sentence mentions, in order.
std::vector<GpuModel> find_gpus_in_prose(std::string_view text);
// By its PCI device id, four hexadecimal digits in lower case.
std::optional<GpuModel> find_gpu_by_pci_id(std::string_view id);

}  // namespace cuwhy::compat
