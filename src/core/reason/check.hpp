#pragma once

#include "reason/inquiry.hpp"

namespace cuwhy::reason {

// The faults that the facts show in themselves, with no failure to explain. The surest come first.
Inquiry check(const Facts& facts);

}  // namespace cuwhy::reason
