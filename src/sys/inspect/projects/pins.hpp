#pragma once

#include "inspect/projects/pin.hpp"

namespace cuwhy::inspect {

// The releases and builds that an installer would take. Empty if the pins hold no framework back, and
// absent if they are for another maker's GPU.
std::optional<Facts> facts_of(const Pins& pins, Survey& warnings);

}  // namespace cuwhy::inspect
