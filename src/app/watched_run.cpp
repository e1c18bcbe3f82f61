#include "app/watched_run.hpp"

#include <algorithm>

#include "inputs/inputs.hpp"
#include "knowledge/rules.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/stacks/flight_recorder.hpp"
#include "watch/stacks/hook.hpp"
#include "watch/stacks/looks.hpp"
#include "watch/witness/gpu_memory.hpp"
#include "watch/witness/side_logs.hpp"

namespace cuwhy::app {
namespace {

// Long enough for the time-out of a collective, through which an Xid can end a job.
constexpr watch::Duration kXidsBeforeEnd = std::chrono::minutes(45);
constexpr watch::Duration kSideLogsBeforeEnd = std::chrono::seconds(20);
// A launcher needs a while to end after one of its workers died.
constexpr watch::Duration kCrashesBeforeEnd = std::chrono::seconds(60);
constexpr watch::Duration kDumpsBeforeEnd = std::chrono::minutes(15);

watch::Testimony joined(Evidence output, const watch::Testimony& hang) {
    output.merge(hang.evidence);
    return {std::move(output)};
}

bool is_named_failure(const Symptom& symptom) {
    const auto* signature = knowledge::find_signature(symptom.signature);
    return signature != nullptr && signature->role == knowledge::Role::failure;
}

// Jobs that share a home folder write their dumps to the same files.
bool tells_of_these_time_outs(const JobRecord& recorded, const std::vector<Stand>& stands) {
    return std::ranges::any_of(recorded.flight_records, [&](const auto& record) {
        return record->position &&
               std::ranges::count(stands, record->position->call.sequence, &Stand::sequence) > 0;
    });
}

bool misses_a_module(const Symptom& symptom) {
    return contains(symptom.text, "No module named");
}

}  // namespace

WatchedRun::WatchedRun(const watch::Job& job, MachineOptions machine, const Instruments& instruments)
    : job_(watch::with_side_logs(
          instruments.stacks ? watch::with_flight_recorder(watch::with_hook(job, stacks_.path())) : job,
          instruments.side_logs, logs_.path())),
      machine_(std::move(machine)),
      witness_({.ask_gpus = gpus_now,
                .now_and_then = [folder = logs_.path()] { watch::trim_side_logs(folder); }}) {}

void WatchedRun::read(std::string_view output) {
    last_words_.count(output);
    reader_.write(output);
}

watch::Testimony WatchedRun::account_so_far(Evidence output, const watch::Testimony& hang,
                                            watch::Duration silence) {
    auto testimony = joined(std::move(output), hang);
    add_running_job(job_, witness_.observations(), machine_, silence + std::chrono::minutes(1), testimony);
    return testimony;
}

WatchedRun::Account WatchedRun::account_of_end(const watch::Ending& ending, const watch::Testimony& hang) {
    const bool wordless = last_words_.are_none() || ending.signal != 0;
    const auto seen = witness_.observations();
    auto testimony = joined(reader_.finish(), hang);
    if (!ending.interrupted) last_words_.mark_last_moments(testimony.evidence);
    Snapshot machine = machine_of_job(job_, seen, testimony.evidence, machine_);
    Account account{.machine = machine.facts, .variables = seen.variables};
    // A program that ends within milliseconds is gone before the first look.
    for (const auto& file : seen.libraries.empty() ? machine.files : std::vector<FileSummary>{}) {
        if (uses_gpu(file))
            testimony.evidence.cues.push_back({"mentions-gpu", {file.path}, "is linked to CUDA"});
    }
    if (const Fact* missing = machine.facts.best("library.missing");
        missing != nullptr && ending.failed_to_load())
        testimony.evidence.notes.push_back(missing->text);
    watch::tell_of_gpus(seen, kXidsBeforeEnd, testimony);
    add_side_logs(ending, wordless, testimony);
    add_dumps(ending, seen, testimony.evidence);
    watch::tell_of_ending(seen, ending, testimony);
    watch::tell_of_gpu_memory(seen, machine.facts, testimony);
    testimony.evidence.facts.add_all(machine.facts);
    account.testimony = std::move(testimony);
    return account;
}

void WatchedRun::add_dumps(const watch::Ending& ending, const watch::Observations& seen,
                           Evidence& evidence) const {
    if (const auto crashes = watch::crashes_in(stacks_.path(), kCrashesBeforeEnd);
        !crashes.empty() && (!kOnWindows || ending.status < 0)) {
        // The job's own faulthandler tells of the same crashes, with less.
        std::erase_if(evidence.job.stacks,
                      [](const CallStack& stack) { return stack.kind == CallStack::Kind::crash; });
        evidence.job.stacks.insert(evidence.job.stacks.end(), crashes.begin(), crashes.end());
    }
    if (watch::hook_fills_an_empty_path(job_) && std::ranges::any_of(evidence.symptoms, misses_a_module))
        evidence.notes.emplace_back(
            "`run` sets PYTHONPATH: if a script of the job sets it only when it is empty, add --no-stacks");
    if (evidence.job.stands.empty()) return;
    const auto dumps =
        watch::flight_recorder_dumps(host::real(), seen.variables.empty() ? job_.variables : seen.variables,
                                     std::min(ending.took, kDumpsBeforeEnd));
    if (dumps.empty()) return;
    auto recorded = inputs::read_inputs(dumps);
    if (!recorded) return evidence.warnings.push_back(recorded.error().message);
    if (tells_of_these_time_outs(recorded->job, evidence.job.stands)) evidence.merge(std::move(*recorded));
}

// Libraries also log the errors that their callers expect, so the last one stands in only for a job
// that failed without a word. Otherwise it is quoted, for the reason that it gives.
void WatchedRun::add_side_logs(const watch::Ending& ending, bool wordless,
                               watch::Testimony& testimony) const {
    const Evidence logged = watch::read_side_logs(logs_.path(), kSideLogsBeforeEnd);
    const auto by_last_line = [](const Symptom& a, const Symptom& b) { return a.last_line < b.last_line; };
    std::vector<Symptom> errors;
    std::copy_if(logged.symptoms.begin(), logged.symptoms.end(), std::back_inserter(errors),
                 is_named_failure);
    if (errors.empty() || ending.interrupted) return;
    std::erase_if(errors, [newest = errors.back().place.source](const Symptom& error) {
        return error.place.source != newest;
    });
    const Symptom& last = *std::max_element(errors.begin(), errors.end(), by_last_line);

    auto& symptoms = testimony.evidence.symptoms;
    const bool is_silent =
        wordless && std::none_of(symptoms.begin(), symptoms.end(), [](const Symptom& symptom) {
            return symptom.signature.empty() || is_named_failure(symptom);
        });
    if (is_silent && ending.fatal_signal() != kSigKill) {
        symptoms.push_back(last);
        symptoms.back().may_be_expected = true;
        testimony.evidence.facts.add_all(logged.facts);
    } else if (!watch::shows_only_other_errors(testimony.evidence)) {
        testimony.evidence.notes.push_back("the last error in the " + last.place.source + ": " + last.text);
    }
}

}  // namespace cuwhy::app
