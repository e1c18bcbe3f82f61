#pragma once

#include "app/explain.hpp"
#include "app/into/recipe.hpp"

// `fix --into`: the prescribed environment, built beside the old one.
namespace cuwhy::app {

struct IntoRequest {
    std::string folder;
    std::vector<std::string> without;  // packages not to carry over
};

struct IntoPlan {
    NewEnvironment made;
    Recipe recipe;
    MachineOptions machine;
};

// Touches nothing. `paths` are logs, or the old environment.
Result<IntoPlan> plan_into(const IntoRequest& request, const std::vector<std::string>& paths,
                           ExplainOptions options, const host::Host& host = host::real());

// Builds and tests it on the real machine. If that fails, the folder is as it was.
void build_into(IntoPlan& plan);

}  // namespace cuwhy::app
