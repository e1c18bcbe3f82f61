#pragma once

#include "advise/prescribe/wishes.hpp"
#include "model/prescription.hpp"
#include "util/result.hpp"

namespace cuwhy::advise {

// The newest releases of what is asked for that run on the machine together, and with what is installed.
// Fails if the tables cannot speak: for this platform, or for any of these packages.
Result<Prescription> prescribe_requested(const std::vector<Requirement>& requirements, const Setup& setup);

}  // namespace cuwhy::advise
