#pragma once

#include "host/host.hpp"

namespace cuwhy::host {

// Host::run for this machine; `variables` is the environment that the child's changes apply to.
Result<Outcome> run_child(const Child& child, Variables variables);

}  // namespace cuwhy::host
