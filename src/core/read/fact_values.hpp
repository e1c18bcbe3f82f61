#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "knowledge/tables.hpp"

namespace cuwhy::read {

// The one spelling of a fact's value, from the many that tools and people use: 12020 and "cuda122" are
// CUDA 12.2, 8907 is cuDNN 8.9.7. Nothing comes back for a value that cannot be right.
std::optional<std::string> canonical_value(knowledge::FactType type, std::string_view value);

FactName canonical_name(const FactName& name);

}  // namespace cuwhy::read
