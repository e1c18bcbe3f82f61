#pragma once

#include "model/report.hpp"

namespace cuwhy::conclude {

// For a report whose diagnoses have their checks. Nothing if the leader is certain.
std::optional<NextCheck> choose_next_check(const Report& report, bool has_cuwhy);

}  // namespace cuwhy::conclude
