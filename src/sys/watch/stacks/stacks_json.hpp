#pragma once

#include "model/evidence.hpp"
#include "util/result.hpp"

// How a node hands its stacks to the cuwhy that asked for them. Both are the same release.
namespace cuwhy::watch {

std::string stacks_to_json(const Evidence& looks);
Result<Evidence> stacks_from_json(std::string_view text, const std::string& host);

}  // namespace cuwhy::watch
