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

bool tells_of_a_bus_error(SignatureId signature) {
    return signature == "witness-bus-error" || signature == "shell-bus-error" ||
           signature == "launcher-rank-bus-error" || signature == "torch-run-rank-bus-error" ||
           signature == "deepspeed-rank-bus-error" || signature == "torch-worker-bus-error";
}

// With no extension among its callers, which might not fit this PyTorch.
bool is_in_torchs_cpu_code(const CallStack& crash) {
    static const Pattern of_the_host(
        R"(^(?:lib(?:torch_cpu|torch_python|c10|gomp|iomp5|c|pthread|stdc\+\+|gcc_s)[.-]|(?:lib)?python))");
    return base_name(crashed_library(crash)).starts_with("libtorch_cpu.") &&
           std::ranges::all_of(crash.libraries,
                               [](const std::string& path) { return of_the_host.found_in(base_name(path)); });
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
    if (crash.libraries.empty() || (!crash.frames.empty() && imports(crash.frames.back()))) return false;
    return is_in_torchs_cpu_code(crash) ||
           (crash.links == CallStack::Links::neither && std::ranges::none_of(crash.libraries, is_gpu_code));
}

bool only_tells_of_a_death(SignatureId signature) {
    return signature == "witness-crash" || signature == "launcher-rank-crashed" ||
           signature == "launcher-rank-died" || signature == "torch-worker-exited" ||
           tells_of_a_bus_error(signature);
}

bool knows_better_than(const CallStack& crash, SignatureId signature) {
    if (!only_tells_of_a_death(signature)) return false;
    if (crash.fault == "Bus error" || tells_of_a_bus_error(signature)) return !crash.mapped_file.empty();
    return signature == "torch-worker-exited" || is_outside_gpu_code(crash);
}

std::vector<StackGroup> fault_groups(const Present& present, const CallStack* crash) {
    std::vector<StackGroup> groups;
    const auto kernel = std::ranges::find(present.stacks, CallStack::Kind::kernel, &CallStack::kind);
    if (kernel != present.stacks.end()) groups.push_back(kernel_group(**kernel));
    if (crash != nullptr) groups.push_back(crash_group(present, *crash));
    return groups;
}

}  // namespace cuwhy::reason
