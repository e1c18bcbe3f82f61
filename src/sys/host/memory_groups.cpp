#include "host/memory_groups.hpp"

#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

struct CgroupLayout {
    std::string_view marker;  // in /proc/self/cgroup, before the path
    const char* mount;
    const char* events;
    const char* limit;
};
constexpr CgroupLayout kCgroupLayouts[] = {
    {":memory:", "/sys/fs/cgroup/memory", "/memory.oom_control", "/memory.limit_in_bytes"},
    {"0::", "/sys/fs/cgroup", "/memory.events", "/memory.max"}};
// Version 1 writes "no limit" as a number near 2^63.
constexpr std::int64_t kUnlimitedFrom = std::int64_t{1} << 60;

}  // namespace

std::vector<MemoryGroup> memory_groups(const Host& host) {
    std::vector<MemoryGroup> groups;
    const auto memberships = host.read("/proc/self/cgroup").value_or("");
    for (const auto& layout : kCgroupLayouts) {
        const auto marker = memberships.find(layout.marker);
        if (marker == std::string::npos) continue;
        const auto own = split(std::string_view(memberships).substr(marker + layout.marker.size()), '\n')[0];
        // In a container, the path may be the host's, while the mount starts at the container's cgroup.
        for (auto folder = normal_path(layout.mount + std::string(own)); is_within(folder, layout.mount);
             folder = parent_path(folder)) {
            auto limit = parse_integer(trim(host.read(folder + layout.limit).value_or("")));
            if (limit >= kUnlimitedFrom) limit.reset();
            groups.push_back({limit, folder + layout.limit, folder + layout.events});
        }
        break;
    }
    return groups;
}

}  // namespace cuwhy::host
