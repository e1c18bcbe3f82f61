#pragma once

#include "inspect/projects/pin.hpp"

namespace cuwhy::inspect {

// The releases and builds that an installer would take. Empty if the pins hold no framework back, and
// absent if they are for another maker's GPU.
std::optional<Facts> facts_of(const Pins& pins, Survey& warnings);

// For pins that hold nothing back, the PyTorch that pip takes today. Empty if that cannot be told.
Facts facts_of_loose(const Pins& pins);

}  // namespace cuwhy::inspect
