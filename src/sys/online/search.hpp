#pragma once

#include "host/host.hpp"
#include "model/answers.hpp"

namespace cuwhy::answers {

// Asks all the sites at once for `answers.query`, and adds what they give. A site that fails says so in
// its entry of `answers.sites`. The settings are `machine`'s variables.
void search_online(Answers& answers, const host::Host& machine);

}  // namespace cuwhy::answers
