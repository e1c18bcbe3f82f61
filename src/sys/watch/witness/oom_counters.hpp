#pragma once

#include "host/host.hpp"

namespace cuwhy::watch {

// How many processes the kernel has killed for want of memory. A count is absent where it is not kept.
struct OomCounters {
    std::optional<std::int64_t> in_cgroup;  // ours, which a job starts in
    std::optional<std::int64_t> on_machine;
    std::optional<std::int64_t> limit;  // in bytes: the tightest on the way to the root cgroup

    static OomCounters read(const host::Host& host);
};

}  // namespace cuwhy::watch
