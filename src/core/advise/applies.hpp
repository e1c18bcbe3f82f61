#pragma once

#include <algorithm>

#include "setup/setup.hpp"

// Whether a piece of advice is for this user at all.
namespace cuwhy::advise {

// What the facts do not show is taken to be there.
bool has(knowledge::Need need, const Setup& setup);

// For a fix, a check or a question.
template <typename Advice>
bool applies(const Advice& advice, const Setup& setup) {
    // A fixed driver has administrators to ask, and the machine is theirs.
    const bool is_request =
        setup.driver.fixed && std::ranges::count(advice.needs, knowledge::Need::driver) > 0;
    return setup.meets(advice.when) && std::ranges::all_of(advice.needs, [&](knowledge::Need need) {
               return has(need, setup) || (is_request && need == knowledge::Need::host);
           });
}

}  // namespace cuwhy::advise
