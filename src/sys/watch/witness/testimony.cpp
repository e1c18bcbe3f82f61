#include "watch/witness/testimony.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "knowledge/rules.hpp"
#include "knowledge/tables.hpp"
#include "read/log_reader.hpp"
#include "util/byte_size.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/witness/libraries.hpp"

namespace cuwhy::watch {
namespace {

using EventKind = KernelEvent::Kind;

// A launcher needs a while to end after one of its workers died.
constexpr Duration kJustBefore = std::chrono::seconds(60);

bool was_just_now(std::optional<Clock::time_point> when) {
    return when && since(*when) < kJustBefore;
}

// The kernel names a crashed thread, whose id we may not know, so there the name is enough.
const KernelEvent* own_last_event(const Observations& seen, EventKind kind) {
    const auto is_own = [&](const KernelEvent& event) {
        const auto has_name = [&](const auto& process) { return process.second == event.process; };
        return event.kind == kind && was_just_now(event.when) &&
               (seen.is_the_jobs(event.pid, event.process) ||
                (kind == EventKind::crash &&
                 std::any_of(seen.processes.begin(), seen.processes.end(), has_name)));
    };
    const auto found = std::find_if(seen.kernel_events.rbegin(), seen.kernel_events.rend(), is_own);
    return found == seen.kernel_events.rend() ? nullptr : &*found;
}

bool is_the_programs_own_fault(const KernelEvent& xid) {
    const auto* row = knowledge::find_xid(xid.detail);
    return row != nullptr && row->usual_origin.text() == "application";
}

bool uses_gpu(const Observations& seen, const Evidence& evidence) {
    return !seen.libraries.empty() || std::any_of(evidence.cues.begin(), evidence.cues.end(),
                                                  [](const Cue& cue) { return cue.name == "mentions-gpu"; });
}

void tell_of_oom(const Observations& seen, const Ending& ending, Testimony& testimony) {
    const bool killed = ending.fatal_signal() == kSigKill;
    const auto limit = seen.memory_limit ? format_bytes(static_cast<double>(*seen.memory_limit)) : "";
    const auto under_limit = limit.empty() ? "" : ", whose memory limit is " + limit;
    const auto* logged = own_last_event(seen, EventKind::oom_kill);
    if (logged != nullptr && (seen.ids_are_the_kernels || was_just_now(seen.last_cgroup_oom))) {
        testimony.add_symptom("witness-oom-kill", logged->text);
        if (!limit.empty()) testimony.evidence.notes.push_back("the job runs in a cgroup" + under_limit);
    } else if (killed && was_just_now(seen.last_cgroup_oom)) {
        testimony.add_symptom("witness-oom-kill", "the OOM killer ended the job in its cgroup" + under_limit);
    } else if (was_just_now(seen.last_cgroup_oom)) {
        testimony.add_symptom("witness-oom-nearby",
                              "the OOM killer struck just before the end, in the job's cgroup" + under_limit);
    } else if (killed && was_just_now(seen.last_machine_oom)) {
        testimony.add_symptom("witness-oom-nearby",
                              "the OOM killer struck just before the end, on this machine");
    } else if (killed) {
        testimony.evidence.notes.emplace_back(
            seen.oom_kills_are_counted ? "this machine's OOM killer did not strike, so a person or a "
                                         "program sent the SIGKILL: a scheduler at "
                                         "a time or memory limit, `docker stop`, earlyoom or systemd-oomd"
                                       : "a SIGKILL usually comes from the OOM killer, when host memory "
                                         "runs out, but this system does not "
                                         "count its kills: see `dmesg` or the scheduler's log");
    }
}

void tell_of_crash(const Observations& seen, const Ending& ending, Testimony& testimony) {
    const int signal = ending.fatal_signal();
    if (signal != kSigSegv && signal != kSigAbrt && signal != kSigBus && signal != kSigIll &&
        signal != kSigFpe)
        return;
    const auto* logged = own_last_event(seen, EventKind::crash);
    const auto& stacks = testimony.evidence.job.stacks;
    const auto stack =
        std::ranges::find_if(stacks, [](const CallStack& one) { return !one.libraries.empty(); });
    const bool has_stack = stack != stacks.end();
    const bool shows_line = has_stack || (kOnWindows && !stacks.empty());
    const std::string file = has_stack           ? std::string(base_name(crashed_library(*stack)))
                             : logged != nullptr ? logged->detail
                                                 : "";
    if (!file.empty() && !has_stack)
        testimony.evidence.notes.push_back("the kernel says that the crash was in " + file);
    if (signal == kSigIll) {
        testimony.evidence.notes.push_back(
            ending.crash_name() + " usually means code that was built for a newer CPU than this one");
    } else if (is_gpu_library(file) || (has_stack && stack->links == CallStack::Links::gpu_code) ||
               uses_gpu(seen, testimony.evidence)) {
        const auto how = ": " + ending.crash_name() + (file.empty() ? "" : " in " + file);
        if (file.starts_with("libcuda.")) {
            testimony.add_symptom("witness-crash-in-driver",
                                  "the job crashed inside the driver's library" + how);
        } else if (signal == kSigBus) {
            testimony.add_symptom("witness-bus-error",
                                  "the job touched mapped memory that was not there" + how);
        } else {
            testimony.add_symptom("witness-crash", "the job crashed with GPU libraries in use" + how);
        }
        if (has_stack) testimony.evidence.symptoms.back().frames = stack->frames;
    } else {
        testimony.evidence.notes.emplace_back("no GPU library was seen in it before it crashed");
    }
    if (signal != kSigIll && !shows_line)
        testimony.evidence.notes.emplace_back(
            kOnWindows ? "Event Viewer names the DLL that it crashed in, under Windows Logs > Application"
                       : "to see where it crashes, run it under `gdb --args`, or set PYTHONFAULTHANDLER=1 "
                         "for Python");
}

}  // namespace

void Testimony::add_symptom(SignatureId signature, std::string text) {
    evidence.symptoms.push_back({.signature = signature, .place = {kWitnessSource}, .text = std::move(text)});
}

void Testimony::add_fact(FactName name, std::string value, std::string subject) {
    evidence.facts.add(
        {std::move(name), std::move(value), Origin::measured, std::move(subject), {kWitnessSource}});
}

bool shows_only_other_errors(const Evidence& output) {
    bool other = false;
    for (const auto& symptom : output.symptoms) {
        const auto* signature = knowledge::find_signature(symptom.signature);
        if (signature != nullptr && signature->role == knowledge::Role::failure) return false;
        other = other || signature == nullptr;
    }
    return other;
}

void tell_of_gpus(const Observations& seen, Duration period, Testimony& testimony) {
    for (const auto& path : seen.libraries)
        testimony.add_fact("library.path", shown_path(path), std::string(base_name(path)));
    testimony.evidence.facts.add_all(versions_of(host::real(), seen.program_libraries));
    if (!seen.libraries.empty())
        testimony.evidence.cues.push_back(
            {"mentions-gpu", {kWitnessSource}, "loaded " + *seen.libraries.begin()});

    // On a shared machine, an Xid may be about another's program or another's GPU.
    const bool could_suffer =
        !library_named(seen.libraries, "libcuda.").empty() && !shows_only_other_errors(testimony.evidence);
    read::LogReader reader("kernel log");
    std::string foreign;
    for (const auto& event : seen.kernel_events) {
        if (event.kind != EventKind::xid || since(event.when) > period) continue;
        const bool named = event.pid != 0;
        if (seen.is_the_jobs(event.pid, event.process) ||
            (could_suffer && !(named && is_the_programs_own_fault(event)))) {
            reader.write(event.text + "\n");
        } else if (foreign.empty()) {
            foreign = event.text;
        }
    }
    testimony.evidence.merge(reader.finish());
    if (!foreign.empty())
        testimony.evidence.notes.push_back("the driver logged an Xid that does not seem to be this job's: " +
                                           foreign);
}

void tell_of_ending(const Observations& seen, const Ending& ending, Testimony& testimony) {
    testimony.add_fact("job.exit_status", std::to_string(ending.status));
    if (ending.status > 0 && ending.fatal_signal() != 0)
        testimony.add_fact("job.signal", signal_name(ending.fatal_signal()));
    if (ending.timed_out) return;  // we killed it
    tell_of_oom(seen, ending, testimony);
    tell_of_crash(seen, ending, testimony);
    if (ending.failed_to_load() && uses_gpu(seen, testimony.evidence))
        testimony.add_symptom("witness-dll-refused",
                              "Windows could not load a GPU program's DLLs: " + ending.crash_name());
}

}  // namespace cuwhy::watch
