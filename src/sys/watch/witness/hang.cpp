#include "watch/witness/hang.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "util/text.hpp"
#include "watch/witness/libraries.hpp"
#include "watch/witness/lookout.hpp"
#include "watch/witness/process_tree.hpp"
#include "watch/witness/rank_variables.hpp"

namespace cuwhy::watch {
namespace {

constexpr std::size_t kMostDescribed = 12;
constexpr std::int64_t kFreshCacheSeconds = 120;

struct Wait {
    std::string_view function;  // a part of the kernel function's name
    std::string_view doing;
    bool could_be_for_a_peer;
};
constexpr Wait kSleep{"", "sleeps", false};
constexpr Wait kWaits[] = {{"do_wait", "waits for a child process", false},
                           {"sigtimedwait", "waits for a signal", false},
                           {"sigsuspend", "waits for a signal", false},
                           {"pipe_", "waits on a pipe", false},
                           {"futex", "waits for a lock or another thread", true},
                           {"poll", "waits for input or the network", true},
                           {"select", "waits for input or the network", true},
                           {"wait_woken", "waits for the terminal or the network", true},
                           {"sk_wait", "waits for the network", true},
                           {"inet_csk_accept", "waits for a connection", true}};

const Wait* wait_of(const Activity& activity) {
    if (activity.main_thread_sleeps) return &kSleep;
    const auto* found = std::find_if(std::begin(kWaits), std::end(kWaits), [&](const Wait& wait) {
        return contains(activity.waits_in, wait.function);
    });
    return found == std::end(kWaits) ? nullptr : found;
}

std::string first_set(const host::Variables& variables, std::initializer_list<const char*> names) {
    for (const char* name : names) {
        if (variables.contains(name)) return variables.at(name);
    }
    return {};
}

// The compiler stays loaded after its work, so only a cache that is still growing shows it at work.
bool cache_is_growing(const host::Host& host, const host::Variables& variables) {
    auto folder = first_set(variables, {"CUDA_CACHE_PATH"});
    if (folder.empty()) folder = first_set(variables, {"HOME"}) + "/.nv/ComputeCache";
    const auto entries = host.list(folder).value_or({});
    return std::any_of(entries.begin(), entries.end(), [&](const host::Entry& entry) {
        const auto info = host.stat(folder + "/" + entry.name);
        return info && std::time(nullptr) - info->modified < kFreshCacheSeconds;
    });
}

struct Doing {
    std::string who;
    std::string what;
    SignatureId signature;  // empty if it is nothing special to GPU jobs
    bool waits_for_child = false;
    int pid = 0;
};

std::string plain_doing(const Activity& activity) {
    if (activity.state == 'T') return "is stopped, by Ctrl-Z or a signal";
    if (activity.state == 't') return "is held by a debugger";
    if (activity.state == 'Z') return "has ended";
    if (activity.busy) return "is using the CPU";
    if (!activity.connecting_to.empty()) return "gets no answer from " + activity.connecting_to;
    if (const auto* wait = wait_of(activity)) return std::string(wait->doing);
    const auto where = activity.waits_in.empty() ? "" : " (in " + activity.waits_in + ")";
    return (activity.state == 'D' ? "waits for a disk, a network file system or a device" : "is idle") +
           where;
}

Doing judge_process(const host::Host& host, const Activity& activity, bool known_silent,
                    bool may_read_memory) {
    Doing plain{fmt::format("process {} ({})", activity.pid, activity.name),
                plain_doing(activity),
                {},
                !activity.busy && contains(activity.waits_in, "do_wait")};
    if (!activity.driver_wait.empty())
        return {plain.who, "is stuck in the NVIDIA driver, in " + activity.driver_wait,
                "witness-hang-in-driver"};
    if (!may_read_memory || activity.state == 'D') return plain;

    const auto variables = variables_of(host, activity.pid);
    const bool is_rank = world_size_in(variables) > 1 || activity.has_collective_threads;
    if (const auto rank = launched_rank_in(variables); rank && is_rank)
        plain.who = fmt::format("rank {}, {},", *rank, plain.who);

    const auto* wait = wait_of(activity);
    const auto libraries = activity.busy ? gpu_libraries_of(host, activity.pid) : std::set<std::string>{};
    const bool has_compiler = !library_named(libraries, "libnvidia-ptxjitcompiler").empty();
    if (has_compiler && cache_is_growing(host, variables))
        return {plain.who, "is compiling PTX: it is busy, and the JIT cache is growing",
                "witness-hang-compiling"};
    if (is_rank && !activity.connecting_to.empty())
        return {plain.who, "gets no answer from its peer at " + activity.connecting_to,
                "witness-hang-connecting"};
    if (is_rank && !activity.busy && wait != nullptr && wait->could_be_for_a_peer)
        return {plain.who, "is idle, and seems to wait for a peer", "witness-hang-peer"};
    if (activity.busy && activity.has_collective_threads && known_silent)
        return {plain.who, "spins, as a rank does while it seems to wait for a peer", "witness-hang-peer"};
    if (has_compiler) plain.what += ", perhaps to compile PTX: the driver's compiler is loaded";
    return plain;
}

}  // namespace

bool is_stuck_in_driver(const std::vector<Activity>& activities) {
    return std::any_of(activities.begin(), activities.end(),
                       [](const Activity& one) { return !one.driver_wait.empty(); });
}

void tell_of_hang(const host::Host& host, const std::vector<Activity>& activities, bool known_silent,
                  Testimony& testimony) {
    std::vector<Doing> doings;
    doings.reserve(activities.size());
    for (const auto& activity : activities)
        doings.emplace_back(judge_process(host, activity, known_silent, !is_stuck_in_driver(activities)))
            .pid = activity.pid;
    if (std::ranges::any_of(activities, &Activity::uses_only_gloo)) testimony.add_fact("job.backend", "gloo");

    // The other ranks wait for the one that is stuck, compiles or cannot connect.
    for (const auto signature :
         std::initializer_list<SignatureId>{"witness-hang-in-driver", "witness-hang-compiling",
                                            "witness-hang-connecting", "witness-hang-peer"}) {
        const auto first = std::find_if(doings.begin(), doings.end(),
                                        [&](const Doing& one) { return one.signature == signature; });
        if (first == doings.end()) continue;
        testimony.add_symptom(signature, first->who + " " + first->what);
        break;
    }
    // Among several processes, a stack says more than what each waits for in the kernel.
    const auto& stacks = testimony.evidence.job.stacks;
    std::erase_if(doings, [&](const Doing& one) {
        const auto stack = std::ranges::find(stacks, one.pid, &CallStack::pid);
        return stacks.size() > 1 && (one.signature.empty() || one.signature == "witness-hang-peer") &&
               (stack == stacks.end() ? one.waits_for_child : !stack->frames.empty());
    });
    // The watchers of a job under `cuwhy run` are no part of it.
    std::erase_if(doings, [&](const Doing& one) {
        return one.signature.empty() &&
               base_name(host.read_link(proc_path(one.pid, "exe")).value_or("")) == "cuwhy";
    });
    // What waits for its children is the least telling.
    std::stable_partition(doings.begin(), doings.end(),
                          [](const Doing& one) { return !one.waits_for_child; });
    for (std::size_t i = 0; i < std::min(doings.size(), kMostDescribed); ++i)
        testimony.evidence.notes.push_back(doings[i].who + " " + doings[i].what);
    if (doings.size() > kMostDescribed)
        testimony.evidence.notes.push_back(
            fmt::format("{} more processes are not listed", doings.size() - kMostDescribed));
}

}  // namespace cuwhy::watch
