#pragma once

#include "model/report.hpp"

namespace cuwhy::reason {

struct HealthOptions {
    std::int64_t expected_gpus = 0;
    bool driver_may_sleep = false;  // without persistence mode it takes seconds to wake each GPU
};

// Only the faults for which a node should be drained: the machine's own, likely or surer, and present now.
Report check_health(const Facts& facts, const HealthOptions& options);

}  // namespace cuwhy::reason
