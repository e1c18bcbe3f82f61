#pragma once

#include "host/host.hpp"

namespace cuwhy::host {

// A cgroup that accounts for this process's memory.
struct MemoryGroup {
    std::optional<std::int64_t> limit;  // in bytes
    std::string limit_file;
    std::string events_file;  // it counts the kills
};

// The process's own, and then each above it.
std::vector<MemoryGroup> memory_groups(const Host& host);

}  // namespace cuwhy::host
