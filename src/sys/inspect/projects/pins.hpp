#pragma once

#include "inspect/projects/requirements.hpp"
#include "inspect/survey.hpp"

namespace cuwhy::inspect {

// Requirements that are installed together.
struct Pins {
    std::vector<Requirement> packages;
    std::vector<Requirement> indexes;  // for all of them
};

// The releases and builds that an installer would take; none if the pins hold no framework back.
Facts facts_of(const Pins& pins, Survey& warnings);

}  // namespace cuwhy::inspect
