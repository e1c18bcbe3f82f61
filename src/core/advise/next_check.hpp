#pragma once

#include "knowledge/causes.hpp"
#include "model/report.hpp"

namespace cuwhy::advise {

// The first of the cause's checks that fits the facts; null if there is none.
const knowledge::ConfirmTemplate* fitting_check(const knowledge::Cause& cause, const Facts& facts);

// For a report whose diagnoses have their checks. Nothing if the leader is certain. A user of the web
// page may not have cuwhy on the machine that failed.
std::optional<NextCheck> choose_next_check(const Report& report, bool has_cuwhy = true);

}  // namespace cuwhy::advise
