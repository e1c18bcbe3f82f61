#pragma once

#include <map>

#include "host/host.hpp"

namespace cuwhy::watch {

// "/proc/PID/ENTRY".
std::string proc_path(int pid, std::string_view entry);

// A line of /proc/PID/stat, which describes threads too.
struct TaskStat {
    std::string name;
    char state = '?';
    int parent = 0;
    std::int64_t cpu_ticks = 0;

    static std::optional<TaskStat> parse(std::string_view line);
};

// The value after `key` on the line that starts with it, as in /proc/PID/status and a cgroup's counters.
std::string_view keyed_value(std::string_view text, std::string_view key);

// With or without 0x, and up to the first other character.
std::uint64_t from_hex(std::string_view digits);

host::Variables variables_of(const host::Host& host, int pid);

// A process and its descendants. One that has been seen stays a member when its parent ends.
class ProcessTree {
public:
    ProcessTree(const host::Host& host, int root) : host_(host), root_(root) {}

    // Those alive now, the root first. Only processes that are new since the last call are read.
    std::vector<int> refresh();

private:
    const host::Host& host_;
    int root_;
    std::map<int, bool> is_member_;
};

}  // namespace cuwhy::watch
