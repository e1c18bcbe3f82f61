#pragma once

#include "model/report.hpp"

namespace cuwhy::reason {

// The faults that the facts show in themselves, with no failure to explain. The surest come first.
Report check(Facts facts);

}  // namespace cuwhy::reason
