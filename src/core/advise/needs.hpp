#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compat/cuda.hpp"
#include "setup/setup.hpp"

// What the user's GPUs and builds ask of the other parts.
namespace cuwhy::advise {

// The CUDA of the failing program, or else that of its extension.
std::optional<Version> cuda_to_serve(const Setup& setup);

// The value of a {needed.NAME} placeholder.
std::optional<std::string> needed(std::string_view name, const Setup& setup);

}  // namespace cuwhy::advise
