#include "reason/holdup/stack_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "knowledge/stack_roles.hpp"
#include "setup/frames.hpp"
#include "util/host_list.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using knowledge::StackRole;
using Doing = Sighting::Doing;

constexpr std::size_t kMostPidsNamed = 4;

// Nodes may keep the same files in different folders.
std::string place_key(const Sighting& sighting) {
    std::string key = sighting.stack->pace == CallStack::Pace::stopped ? "stopped" : "";
    for (const Frame& frame : sighting.stack->frames) {
        key.append(base_name(frame.file)).append(" ").append(frame.function);
        if (&frame == sighting.call && sighting.doing != Doing::fetching) break;
        key.append(std::to_string(frame.line));
    }
    return key;
}

// From Python 3.14, faulthandler loses the callers of a constructor that has run often.
bool is_cut(const Sighting* one) {
    return !one->stack->frames.empty() && one->stack->frames.front().function == "__init__";
}

std::vector<int> ranks_of(const Sightings& sightings) {
    std::set<int> ranks;
    for (const Sighting* one : sightings) {
        if (one->rank) ranks.insert(*one->rank);
    }
    return {ranks.begin(), ranks.end()};
}

std::vector<int> pids_of(const Sightings& sightings) {
    std::vector<int> pids;
    for (const Sighting* one : sightings) {
        if (one->stack->pid != 0) pids.push_back(one->stack->pid);
    }
    std::ranges::sort(pids);
    return pids;
}

std::string_view pace_of(const Sightings& alike) {
    const auto all = [&](CallStack::Pace pace) {
        return std::ranges::all_of(alike, [&](const Sighting* one) { return one->pace() == pace; });
    };
    if (all(CallStack::Pace::moving)) return " (moving)";
    if (all(CallStack::Pace::busy)) return " (using the CPU)";
    if (all(CallStack::Pace::working)) return " (at work)";
    if (all(CallStack::Pace::polling)) return " (polling)";
    return all(CallStack::Pace::stuck) ? " (not moving)" : "";
}

// The program's own line; or, in a program that is installed, the line that called PyTorch.
const Frame* telling_frame(const std::vector<Frame>& frames) {
    const Frame* own = users_frame(frames);
    for (auto frame = frames.rbegin(); own == nullptr && frame != frames.rend(); ++frame) {
        if (owner_of(frame->file) != "torch" && !is_everyday_library(frame->file)) own = &*frame;
    }
    return own != nullptr || frames.empty() ? own : &frames.back();
}

}  // namespace

Sighting::Sighting(const CallStack& stack) : stack(&stack), rank(stack.place.rank) {
    constexpr std::pair<StackRole, Doing> kByPrecedence[] = {{StackRole::collective, Doing::in_collective},
                                                             {StackRole::transfer, Doing::transferring},
                                                             {StackRole::loader, Doing::loading},
                                                             {StackRole::gpu, Doing::on_gpu},
                                                             {StackRole::bystander, Doing::idle}};
    if (stack.frames.empty() && stack.pace != CallStack::Pace::stopped) doing = Doing::unread;
    // A forked worker still has its parent's frames above its own.
    if (const Frame* loop = knowledge::frame_in_role(stack.frames, StackRole::worker)) {
        is_worker = true;
        const bool awaits_work = loop != &stack.frames.back() && loop[1].file.ends_with("queues.py");
        doing = awaits_work ? Doing::idle : Doing::fetching;
        call = loop;
        return;
    }
    for (const auto& [role, shows] : kByPrecedence) {
        call = knowledge::frame_in_role(stack.frames, role);
        if (call == nullptr) continue;
        doing = shows;
        return;
    }
    // These are native calls, which have no frame of their own.
    static const Pattern blocks(R"(\.(?:wait\(|(?:item|cpu|tolist)\(\)))");
    const auto code = stack.frames.empty() ? "" : stack.frames.back().code;
    if (blocks.found_in(code) && !contains(code, "os.wait(")) doing = Doing::on_gpu;
}

CallStack::Pace Sighting::pace() const {
    using enum CallStack::Pace;
    return may_wait() && (stack->pace == polling || stack->pace == working) ? stuck : stack->pace;
}

std::vector<Sightings> group_by_place(const Sightings& sightings) {
    std::map<std::string, std::size_t> index_of;
    std::vector<Sightings> groups;
    Sightings whole_first = sightings;
    std::ranges::stable_partition(whole_first, std::not_fn(is_cut));
    for (const Sighting* one : whole_first) {
        auto key = place_key(*one);
        const auto ends_alike = [&](const auto& known) { return known.first.ends_with(key); };
        if (const auto whole = is_cut(one) ? std::ranges::find_if(index_of, ends_alike) : index_of.end();
            whole != index_of.end())
            key = whole->first;
        const auto [found, is_new] = index_of.try_emplace(std::move(key), groups.size());
        (is_new ? groups.emplace_back() : groups[found->second]).push_back(one);
    }
    std::ranges::stable_sort(groups, std::greater{}, &Sightings::size);
    return groups;
}

std::string who_of(const Sightings& sightings) {
    const auto ranks = ranks_of(sightings);
    const auto pids = pids_of(sightings);
    const auto count = sightings.size();
    if (std::ranges::all_of(sightings, &Sighting::is_worker))
        return (count == 1 ? "a loader worker" : fmt::format("{} loader workers", count)) +
               (ranks.empty() ? "" : " of " + name_ranks(ranks));
    if (!ranks.empty() && std::ranges::all_of(sightings, &Sighting::is_child))
        return (count == 1 ? "a child" : fmt::format("{} children", count)) + " of " + name_ranks(ranks);
    if (ranks.size() == count) return name_ranks(ranks);
    if (pids.size() == count && count <= kMostPidsNamed)
        return fmt::format("{} {}", count == 1 ? "process" : "processes", fmt::join(pids, ", "));
    return count == 1 ? "a process" : fmt::format("{} processes", count);
}

std::string whereabouts(std::string_view call, const std::vector<Frame>& frames) {
    const Frame* own = telling_frame(frames);
    if (own == nullptr) return call.empty() ? "outside Python" : fmt::format("in `{}`", call);
    const auto line = in_short(*own);
    const bool is_in_a_function = line.starts_with('`');
    if (call.empty() || (own == &frames.back() && call == own->function))
        return (is_in_a_function ? "in " : "at ") + line;
    return fmt::format("in `{}`, {} {}", call, is_in_a_function ? "from" : "at", line);
}

std::string whereabouts(const Sighting& sighting) {
    const auto& frames = sighting.stack->frames;
    if (sighting.doing == Doing::unread) return "at an unknown line";
    std::string stopped = sighting.stack->pace == CallStack::Pace::stopped ? "stopped by a signal" : "";
    if (frames.empty()) return stopped;
    if (sighting.doing == Doing::loading) return "waiting for a batch " + whereabouts({}, frames);
    if (sighting.stack->is_held_at_exit)
        return "exiting, and waits for a thread; the only one in your code is " + whereabouts({}, frames);
    const Frame& call = sighting.may_wait() && sighting.call != nullptr ? *sighting.call : frames.back();
    return (stopped.empty() ? "" : stopped + " ") + whereabouts(call.function, frames);
}

StackGroup group_of(const Sightings& alike, bool odd) {
    const Sighting& first = *alike.front();
    const Frame* own = users_frame(first.stack->frames);
    return {.ranks = ranks_of(alike),
            .pids = pids_of(alike),
            .frames = first.stack->frames,
            .user_frame = own != nullptr ? std::optional(*own) : std::nullopt,
            .who = who_of(alike),
            .state = whereabouts(first).append(pace_of(alike)),
            .of_workers = first.is_worker,
            .odd = odd};
}

}  // namespace cuwhy::reason
