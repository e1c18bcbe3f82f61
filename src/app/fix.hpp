#pragma once

#include "app/explain.hpp"
#include "model/repairs.hpp"
#include "repair/change.hpp"

namespace cuwhy::app {

struct FixPlan {
    FixReport report;
    std::vector<repair::Change> changes;  // one for each step
    bool all_layers = false;
    bool bad_input = false;  // a file that the user named is unreadable or malformed
};

// Touches nothing. With no path it is about this machine.
Result<FixPlan> plan_fix(const std::vector<std::string>& paths, const ExplainOptions& options,
                         bool all_layers, const host::Host& host = host::real());

// Makes the changes on the real machine, and looks again at each.
void carry_out(FixPlan& plan);

}  // namespace cuwhy::app
