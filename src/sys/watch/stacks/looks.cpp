#include "watch/stacks/looks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>

#include "inspect/loader/binaries.hpp"
#include "setup/frames.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/stacks/hook.hpp"
#include "watch/stacks/pace.hpp"
#include "watch/stacks/py_spy.hpp"
#include "watch/witness/libraries.hpp"
#include "watch/witness/process_tree.hpp"
#include "watch/witness/rank_variables.hpp"
#include "watch/witness/testimony.hpp"

namespace cuwhy::watch {
namespace {

using Pace = CallStack::Pace;

constexpr Duration kBetweenLooks(1000);
constexpr std::size_t kSpiesAtOnce = 16;
constexpr std::size_t kLongestSourceLine = 240;

struct Python {
    const Activity* activity;
    bool is_hooked = false;
    host::Variables variables;
    std::optional<std::string> py_spy;
};

using Sights = std::map<int, Result<CallStack>>;

bool is_stopped(const Activity& activity) {
    return activity.state == 'T' || activity.state == 't';
}

std::vector<Python> pythons_among(const std::vector<Activity>& activities) {
    const auto& host = host::real();
    std::vector<Python> pythons;
    for (const auto& activity : activities) {
        if (activity.state == 'Z') continue;
        const auto maps = host.read(proc_path(activity.pid, "maps")).value_or("");
        const auto program = host.read_link(proc_path(activity.pid, "exe")).value_or(activity.name);
        if (has_hook(maps) || base_name(program).starts_with("python") || contains(maps, "/libpython"))
            pythons.push_back({&activity, has_hook(maps), variables_of(host, activity.pid),
                               find_py_spy(host, activity.pid)});
    }
    return pythons;
}

// Some programs overwrite what /proc shows of their variables, but hardly all of a job's.
std::string hook_folder_of(const std::vector<Activity>& activities) {
    for (const auto& activity : activities) {
        if (auto folder = hook_folder_in(variables_of(host::real(), activity.pid)); !folder.empty())
            return folder;
    }
    return {};
}

Error for_want_of_py_spy(const Python& python, bool is_under_run) {
    const std::string install = "install py-spy (`pip install py-spy`)";
    if (!is_under_run) return {install + ", or start the job under `cuwhy run`, which needs nothing else"};
    return {(python.is_hooked ? "the hook of `run` gave no answer; "
                              : "the job replaces PYTHONPATH, or starts Python with -S, -E or -I; ") +
            install};
}

Sights look_once(std::vector<Python>& pythons, const std::string& hook_folder) {
    std::vector<int> hooked;
    for (const auto& python : pythons) {
        if (python.is_hooked && !hook_folder.empty() && !is_stopped(*python.activity))
            hooked.push_back(python.activity->pid);
    }
    auto replies = ask_hooks(hooked, hook_folder);
    Sights sights;
    std::map<int, std::future<Result<CallStack>>> spies;
    const auto await_spies = [&] {
        for (auto& [pid, spy] : std::exchange(spies, {})) sights.emplace(pid, spy.get());
    };
    for (auto& python : pythons) {
        const int pid = python.activity->pid;
        if (const auto reply = replies.find(pid); reply != replies.end()) {
            sights.emplace(pid, std::move(reply->second.stack));
            python.variables = std::move(reply->second.variables);
            continue;
        }
        if (!python.py_spy) {
            sights.emplace(pid, for_want_of_py_spy(python, !hook_folder.empty()));
            continue;
        }
        spies[pid] = std::async(std::launch::async | std::launch::deferred,
                                [pid, &python] { return ask_py_spy(host::real(), *python.py_spy, pid); });
        if (spies.size() == kSpiesAtOnce) await_spies();
    }
    await_spies();
    return sights;
}

Pace pace_of(const Activity& activity, const std::vector<Activity>& all, const Result<CallStack>& first,
             const Result<CallStack>& second) {
    if (is_stopped(activity)) return Pace::stopped;
    if (!first || !second || second->frames.empty()) return Pace::unknown;
    return same_calls(first->frames, second->frames) ? pace_at_one_line(second->frames.back(), activity, all)
                                                     : Pace::moving;
}

// A shell may stand between two Pythons.
int nearest_python_above(int pid, const std::vector<Activity>& activities, const Sights& sights) {
    for (std::size_t step = 0; step < activities.size(); ++step) {
        const auto own = std::ranges::find(activities, pid, &Activity::pid);
        if (own == activities.end()) break;
        pid = own->parent;
        if (sights.contains(pid)) return pid;
    }
    return 0;
}

void quote_source(CallStack& stack, const std::string& folder) {
    const Frame* own = users_frame(stack.frames);
    if (own == nullptr || own->line <= 0) return;
    const auto text = host::real().read(join_path(folder, own->file), std::size_t{4} << 20).value_or("");
    if (const auto lines = split(text, '\n'); own->line <= std::ssize(lines) && own->file.ends_with(".py"))
        stack.frames[own - stack.frames.data()].code =
            trim(lines[own->line - 1]).substr(0, kLongestSourceLine);
}

CallStack::Links links_of(const std::string& library) {
    using enum CallStack::Links;
    const auto binary = inspect::Binaries(host::real()).open(library);
    if (!binary) return neither;
    const auto& elf = (*binary)->elf;
    if (elf.section(".nv_fatbin") != nullptr ||
        std::ranges::any_of(elf.needed, [](const std::string& name) { return is_gpu_library(name); }))
        return gpu_code;
    const auto is_torchs = [](const std::string& name) {
        return name.starts_with("libtorch") || name.starts_with("libc10");
    };
    return std::ranges::any_of(elf.needed, is_torchs) ? framework : neither;
}

}  // namespace

Evidence look_at_pythons(const std::vector<Activity>& activities) {
    auto pythons = pythons_among(activities);
    if (pythons.empty()) return {};
    const auto folder = hook_folder_of(activities);
    const Sights first = look_once(pythons, folder);
    const bool saw_any = std::ranges::any_of(first, [](const auto& sight) { return bool(sight.second); });
    if (saw_any) std::this_thread::sleep_for(kBetweenLooks);
    const Sights second = saw_any ? look_once(pythons, folder) : first;

    Evidence evidence;
    std::map<std::string, int> unread;  // by the reason
    for (const auto& [activity, is_hooked, variables, py_spy] : pythons) {
        const int pid = activity->pid;
        const auto& sight = second.at(pid) ? second.at(pid) : first.at(pid);
        if (!sight && !is_stopped(*activity)) ++unread[sight.error().message];
        if (!saw_any) continue;
        CallStack& stack = evidence.job.stacks.emplace_back(sight.value_or({}));
        stack.place = {.source = kWitnessSource, .rank = rank_in(variables)};
        stack.pid = pid;
        stack.parent = nearest_python_above(pid, activities, second);
        stack.pace = pace_of(*activity, activities, first.at(pid), second.at(pid));
        stack.uses_gloo = activity->uses_only_gloo();
        quote_source(stack, proc_path(pid, "cwd"));
        evidence.job.world_size = std::max(evidence.job.world_size, world_size_in(variables));
    }
    for (const auto& [reason, count] : unread)
        evidence.warnings.push_back(fmt::format("the Python stack of {} could not be read: {}",
                                                count == 1 ? "a process" : fmt::format("{} processes", count),
                                                reason));
    return evidence;
}

std::vector<CallStack> crashes_in(const std::string& folder, Duration period) {
    std::vector<CallStack> crashes;
    for (auto& [stack, variables] : read_crashes(folder, period)) {
        stack.place.rank = rank_in(variables);
        stack.links = links_of(crashed_library(stack));
        quote_source(stack, host::real().current_folder());
        crashes.push_back(std::move(stack));
    }
    return crashes;
}

}  // namespace cuwhy::watch
