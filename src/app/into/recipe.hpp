#pragma once

#include "advise/terminal.hpp"
#include "app/into/cargo.hpp"

namespace cuwhy::app {

struct BuildStep {
    std::string purpose;  // follows "could not"
    std::vector<std::string> command;
};

// How the old environment's installer makes the new one.
struct Recipe {
    std::vector<BuildStep> steps;
    std::string switch_command;
};

// The Python that the fix asks for; empty if it keeps the old one.
std::string other_python(const Fix& fix);

// Fails if the installer, or that Python, is not on this machine.
Result<Recipe> write_recipe(const inspect::Environment& old, const std::string& path, const Fix& fix,
                            const Cargo& cargo, const advise::Terminal& terminal, const host::Host& host);

}  // namespace cuwhy::app
