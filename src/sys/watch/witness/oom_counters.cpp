#include "watch/witness/oom_counters.hpp"

#include "host/memory_groups.hpp"
#include "util/text.hpp"
#include "watch/witness/process_tree.hpp"

namespace cuwhy::watch {
namespace {

std::optional<std::int64_t> kills_in(const host::Host& host, const std::string& path) {
    return parse_integer(keyed_value(host.read(path).value_or(""), "oom_kill"));
}

}  // namespace

OomCounters OomCounters::read(const host::Host& host) {
    OomCounters counters{.on_machine = kills_in(host, "/proc/vmstat")};
    for (const auto& group : host::memory_groups(host)) {
        if (!counters.in_cgroup) counters.in_cgroup = kills_in(host, group.events_file);
        if (group.limit && (!counters.limit || group.limit < counters.limit)) counters.limit = group.limit;
    }
    return counters;
}

}  // namespace cuwhy::watch
