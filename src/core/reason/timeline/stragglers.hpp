#pragma once

#include "reason/timeline/ranks.hpp"

namespace cuwhy::reason {

// Ranks that printed no error of their own, but hold up the rest.
struct Stragglers {
    std::vector<int> ranks;  // the one to name comes first
    Ending ending = Ending::missing;
    std::string state;
    std::string reasoning;
    std::optional<FactValue> why;
};

// The few that are missing from the time-outs, or wait in another collective than the rest.
std::optional<Stragglers> find_stragglers(const Job& job, const Ranks& ranks);

// Of a job that hangs without an error, the rank that fell silent first.
std::optional<Stragglers> find_first_silent(const Present& present);

}  // namespace cuwhy::reason
