#pragma once

#include <vector>

#include "knowledge/causes.hpp"
#include "model/report.hpp"

namespace cuwhy::advise {

// Gives each diagnosis its fixes and its confirming check, and an uncertain report its next check.
void add_advice(Report& report);

// The fixes of a cause that fit the facts, in the order to try. With no facts, the general ones.
std::vector<Fix> fixes_for(const knowledge::Cause& cause, const Facts& facts);
std::optional<Confirm> confirm_for(const knowledge::Cause& cause, const Facts& facts);

}  // namespace cuwhy::advise
