#pragma once

#include <map>
#include <set>

#include "model/fact.hpp"
#include "watch/witness/kernel_log.hpp"

namespace cuwhy::watch {

// What was seen of a job from outside, while it ran. All of it is bounded.
struct Observations {
    std::set<std::string> libraries;
    std::map<int, std::string> processes;  // their names, by id
    bool ids_are_the_kernels = true;       // in a container, the kernel and the driver use other ids
    // Of the last process that loaded a GPU library, which a wrapper script may have set up its own way.
    std::string program;
    host::Variables variables;
    std::set<std::string> program_libraries;

    std::vector<KernelEvent> kernel_events;
    bool oom_kills_are_counted = false;
    std::optional<Clock::time_point> last_cgroup_oom;
    std::optional<Clock::time_point> last_machine_oom;
    std::optional<std::int64_t> memory_limit;

    Facts gpus;  // at the last look while the job ran

    bool is_the_jobs(int pid, std::string_view name) const;
};

}  // namespace cuwhy::watch
