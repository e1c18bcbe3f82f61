#pragma once

#include <vector>

#include "knowledge/causes.hpp"
#include "model/report.hpp"
#include "setup/setup.hpp"

namespace cuwhy::advise {

// The fixes of a cause that fit the setup, in the order to try. With no facts, the general ones.
std::vector<Fix> fixes_for(const knowledge::Cause& cause, const Setup& setup);
std::optional<Confirm> confirm_for(const knowledge::Cause& cause, const Setup& setup);

// The first of the cause's checks that fits; null if there is none.
const knowledge::ConfirmTemplate* fitting_check(const knowledge::Cause& cause, const Setup& setup);

}  // namespace cuwhy::advise
