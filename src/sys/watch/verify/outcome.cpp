#include "watch/verify/outcome.hpp"

#include <algorithm>

#include "knowledge/rules.hpp"

namespace cuwhy::watch {
namespace {

using knowledge::Stage;
using OutcomeKind = Outcome::Kind;

SignatureId signature_of(const Attempt& attempt) {
    return attempt.report.diagnoses.empty() ? SignatureId{} : attempt.report.diagnoses.front().signature;
}

// How far a job must have come to fail so; 0 if that cannot be told.
int stage_reached(const Attempt& attempt) {
    const auto* signature = knowledge::find_signature(signature_of(attempt));
    const auto stage = signature != nullptr ? signature->stage : Stage::any;
    if (stage == Stage::load) return 1;
    if (stage == Stage::init) return 2;
    return stage == Stage::handle || stage == Stage::alloc || stage == Stage::kernel ||
                   stage == Stage::collective
               ? 3
               : 0;
}

// A wrapper script that sets the variable itself undoes the change.
std::string overridden_variable(const Experiment& experiment, const Attempt& control, const Attempt& rerun) {
    for (const auto& [name, value] : experiment.changes) {
        const auto now = rerun.variables.find(name);
        const auto before = control.variables.find(name);
        if (now != rerun.variables.end() && before != control.variables.end() &&
            now->second == before->second)
            return name;
    }
    return {};
}

bool names_another_call(const Diagnosis& before, const Diagnosis& now) {
    return before.user_frame && now.user_frame &&
           (before.user_frame->line != now.user_frame->line ||
            before.user_frame->file != now.user_frame->file);
}

Outcome judge_revelation(const Attempt& control, const Attempt& rerun) {
    if (!rerun.ending.failed())
        return {OutcomeKind::unclear,
                "the failure went away, which points to a race between kernels or streams"};
    if (rerun.report.diagnoses.empty()) return {OutcomeKind::unclear, describe_end(rerun)};
    const auto& before = control.report.diagnoses.front();
    const auto& now = rerun.report.diagnoses.front();
    // A failure of another kind, such as memory that someone took meanwhile, reveals nothing.
    const bool is_plain = now.confidence >= Confidence::certain && now.blame == Blame::program;
    if (is_plain && (now.signature != before.signature || names_another_call(before, now)))
        return {OutcomeKind::revealed, "the failure took its plain form: " + rerun.report.failure->text};
    return same_failure(control, rerun) ? Outcome{OutcomeKind::unchanged, "the same failure"}
                                        : Outcome{OutcomeKind::unclear, describe_end(rerun)};
}

}  // namespace

std::string Outcome::describe() const {
    constexpr const char* kWords[] = {"proved", "proved", "disproved", "no change", "unclear"};
    return kWords[static_cast<int>(kind)] + (": " + why);
}

bool same_failure(const Attempt& first, const Attempt& second) {
    return second.ending.failed() && !signature_of(first).empty() &&
           signature_of(first) == signature_of(second);
}

std::string describe_end(const Attempt& rerun) {
    return "it " + rerun.ending.describe() +
           (rerun.report.failure ? ", after: " + rerun.report.failure->text : "");
}

Outcome judge_rerun(const Experiment& experiment, const Attempt& control, const Attempt& rerun) {
    if (const auto name = overridden_variable(experiment, control, rerun); !name.empty())
        return {OutcomeKind::unclear, "the job sets " + name + " itself"};
    if (experiment.rules->reveals) return judge_revelation(control, rerun);
    if (same_failure(control, rerun))
        return {experiment.rules->rules_out ? OutcomeKind::disproved : OutcomeKind::unchanged,
                "the same failure"};

    // A job that ends well by falling back to the CPU was not cured.
    const bool clean = rerun.report.verdict == Verdict::none;
    if (clean && !rerun.ending.failed()) return {OutcomeKind::proved, "the failure went away"};
    if (clean && rerun.ending.timed_out &&
        rerun.last_output > 2 * control.ending.took + std::chrono::seconds(1)) {
        return {OutcomeKind::proved, "it was still at work after " + format_duration(rerun.last_output) +
                                         ", where the control failed after " +
                                         format_duration(control.ending.took)};
    }
    const bool came_further = stage_reached(control) > 0 && stage_reached(rerun) > stage_reached(control);
    if (came_further && rerun.report.diagnoses.front().cause != experiment.candidate.cause)
        return {OutcomeKind::proved,
                "it got past the failure, and met a later one: " + rerun.report.failure->text};
    return {OutcomeKind::unclear, describe_end(rerun)};
}

}  // namespace cuwhy::watch
