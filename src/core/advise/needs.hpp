#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compat/cuda.hpp"
#include "model/fact.hpp"

// What the user's GPUs and builds ask of the other parts.
namespace cuwhy::advise {

// Distinct and ascending. Less trusted sources count only where there is no better one.
std::vector<ComputeCapability> gpus_of(const Facts& facts);
compat::Os os_of(const Facts& facts);
// The newest CUDA that the driver implements.
std::optional<Version> ceiling_of(const Facts& facts);
// The CUDA that the failing program was built with.
std::optional<Version> program_cuda(const Facts& facts);

// The value of a {needed.NAME} placeholder.
std::optional<std::string> needed(std::string_view name, const Facts& facts);

}  // namespace cuwhy::advise
