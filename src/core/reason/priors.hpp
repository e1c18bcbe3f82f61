#pragma once

#include <map>
#include <string_view>

#include "knowledge/rules.hpp"

namespace cuwhy::reason {

using Odds = std::map<CauseId, double>;

// How often each cause lies behind a signature, summing to 1: the signature's own odds, with a little left
// for the other causes of its stage.
Odds prior_of(const knowledge::Signature& signature);

// Near 1 for a message that names its cause, near 0 for a status with many.
double specificity(const knowledge::Signature& signature);

// The share that the signature itself gives a cause.
double listed_share(const knowledge::Signature& signature, CauseId cause);
CauseId leading_cause(const knowledge::Signature& signature);

}  // namespace cuwhy::reason
