#pragma once

#include <functional>

#include "app/watched_run.hpp"
#include "watch/verify/outcome.hpp"

namespace cuwhy::app {

struct VerifyPlan {
    watch::Job job;
    MachineOptions machine;
    Instruments instruments;
    std::size_t most_reruns = 0;  // the control included
    watch::Duration limit{};      // for each
};

// Reruns a failed job, first unchanged and then with one change at a time, until a cause is proved.
// Returns the first run's report as the reruns leave it. `say` hears of each before it starts.
Report verify(const VerifyPlan& plan, const watch::Attempt& first, const WatchedRun::Account& account,
              const std::function<void(const std::string&)>& say);

}  // namespace cuwhy::app
