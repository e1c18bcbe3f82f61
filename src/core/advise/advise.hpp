#pragma once

#include <vector>

#include "knowledge/causes.hpp"
#include "model/report.hpp"
#include "setup/setup.hpp"

namespace cuwhy::advise {

// The fixes of a cause that fit the setup, in the order to try. With no facts, the general ones.
std::vector<Fix> fixes_for(const knowledge::Cause& cause, const Setup& setup);
// What fixes_for() does last: it finishes the commands, and where the site's driver is fixed it turns each
// change of the driver into a request to the administrators, after the other fixes.
std::vector<Fix> made_ready(std::vector<Fix> fixes, const Setup& setup);
std::optional<Confirm> confirm_for(const knowledge::Cause& cause, const Setup& setup);

// The first of the cause's checks that fits; null if there is none.
const knowledge::ConfirmTemplate* fitting_check(const knowledge::Cause& cause, const Setup& setup);

}  // namespace cuwhy::advise
