#include "reason/holdup/crashes.hpp"

#include <fmt/core.h>

#include <deque>

#include "names/signatures.hpp"
#include "reason/holdup/stack_groups.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

StackGroup kernel_group(const CallStack& fault) {
    const Frame& kernel = fault.frames.front();
    StackGroup group{.frames = fault.frames,
                     .who = "a GPU kernel",
                     .state = fmt::format("faulted ({}) in {}", fault.fault, in_short(kernel)),
                     .is_kernel = true,
                     .odd = true};
    if (fault.place.rank) group.ranks = {*fault.place.rank};
    if (kernel.line == 0) group.state += "; build it with -lineinfo to have its line named";
    return group;
}

StackGroup crash_group(const Present& present, const CallStack& crash) {
    std::deque<Sighting> seen;
    Sightings alike{&seen.emplace_back(crash)};
    for (const CallStack* other : present.stacks) {
        if (other != &crash && other->fault == crash.fault && same_calls(other->frames, crash.frames))
            alike.push_back(&seen.emplace_back(*other));
    }
    StackGroup group = group_of(alike, true);
    group.library = crashed_library(crash);
    const auto library = group.library.empty() ? "" : " in " + std::string(base_name(group.library));
    const auto* link = crash.in_native_thread ? ", in a thread without Python frames; another was "
                       : library.empty()      ? " "
                                              : ", ";
    group.state =
        fmt::format("crashed ({}){}{}{}", crash.fault, library, link, whereabouts({}, crash.frames));
    if (crash.in_native_thread) group.user_frame.reset();
    return group;
}

}  // namespace

const CallStack* first_crash(const Present& present, std::optional<int> rank) {
    const bool timed_out = present.timed_out();
    const auto lateness = [&](const CallStack& one) {
        return std::pair(rank && one.place.rank != rank, one.fault == "Aborted");
    };
    const CallStack* first = nullptr;
    for (const CallStack* stack : present.stacks) {
        if (stack->kind != CallStack::Kind::crash || is_watchdogs_abort(*stack, timed_out)) continue;
        if (first == nullptr || lateness(*stack) < lateness(*first)) first = stack;
    }
    return first;
}

bool is_outside_gpu_code(const CallStack& crash) {
    static const Pattern of_gpu(
        R"(^lib(?:cu|nv|nccl|torch|c10|tensorflow|caffe|triton)|cuda|^xla_|^_pywrap|^_?jax)",
        Pattern::Case::any);
    const auto is_gpu_code = [](const std::string& path) { return of_gpu.found_in(base_name(path)); };
    // A library that does not fit the others crashes as it is loaded, and in any of them.
    const auto imports = [](const Frame& frame) { return contains(frame.file, "importlib"); };
    return !crash.libraries.empty() && crash.links == CallStack::Links::neither &&
           std::ranges::none_of(crash.libraries, is_gpu_code) &&
           (crash.frames.empty() || !imports(crash.frames.back()));
}

bool only_tells_of_a_death(SignatureId signature) {
    return signature == "witness-crash" || signature == "launcher-rank-crashed" ||
           signature == "launcher-rank-died" || signature == "torch-worker-exited";
}

std::vector<StackGroup> fault_groups(const Present& present, const CallStack* crash) {
    std::vector<StackGroup> groups;
    const auto kernel = std::ranges::find(present.stacks, CallStack::Kind::kernel, &CallStack::kind);
    if (kernel != present.stacks.end()) groups.push_back(kernel_group(**kernel));
    if (crash != nullptr) groups.push_back(crash_group(present, *crash));
    return groups;
}

}  // namespace cuwhy::reason
