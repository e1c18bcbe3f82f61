#pragma once

#include "reason/inquiry.hpp"

namespace cuwhy::reason {

// Finds the failures in the evidence, from one log or from many ranks, and ranks their causes. `tried` are
// causes whose fixes did not help.
Inquiry examine(const Evidence& evidence, const std::vector<CauseId>& tried = {});

}  // namespace cuwhy::reason
