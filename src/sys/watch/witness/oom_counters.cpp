#include "watch/witness/oom_counters.hpp"

#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/witness/process_tree.hpp"

namespace cuwhy::watch {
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

std::optional<std::int64_t> kills_in(const host::Host& host, const std::string& path) {
    return parse_integer(keyed_value(host.read(path).value_or(""), "oom_kill"));
}

}  // namespace

OomCounters OomCounters::read(const host::Host& host) {
    OomCounters counters{.on_machine = kills_in(host, "/proc/vmstat")};
    const auto memberships = host.read("/proc/self/cgroup").value_or("");
    for (const auto& layout : kCgroupLayouts) {
        const auto marker = memberships.find(layout.marker);
        if (marker == std::string::npos) continue;
        const auto own = split(std::string_view(memberships).substr(marker + layout.marker.size()), '\n')[0];
        // In a container, the path may be the host's, while the mount starts at the container's cgroup.
        for (auto folder = normal_path(layout.mount + std::string(own)); is_within(folder, layout.mount);
             folder = parent_path(folder)) {
            if (!counters.in_cgroup) counters.in_cgroup = kills_in(host, folder + layout.events);
            const auto limit = parse_integer(trim(host.read(folder + layout.limit).value_or("")));
            if (limit && *limit < counters.limit.value_or(kUnlimitedFrom)) counters.limit = limit;
        }
        break;
    }
    return counters;
}

}  // namespace cuwhy::watch
