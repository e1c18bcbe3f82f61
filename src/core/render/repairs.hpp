#pragma once

#include "model/repairs.hpp"
#include "render/options.hpp"

namespace cuwhy::render {

// What is left to the user, then the steps as diffs, so that the question follows them.
std::string plan_text(const FixReport& report, const Options& options);
// How each step ended.
std::string outcome_text(const FixReport& report, const Style& style);
std::string json(const FixReport& report);

}  // namespace cuwhy::render
