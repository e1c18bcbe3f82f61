#include "app/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "app/explain.hpp"
#include "conclude/conclude.hpp"
#include "host/terminal.hpp"
#include "reason/examine.hpp"
#include "reason/trials.hpp"
#include "util/shell.hpp"
#include "util/text.hpp"
#include "watch/relay/rerun.hpp"
#include "watch/verify/kernel_search.hpp"
#include "watch/witness/job_host.hpp"

namespace cuwhy::app {
namespace {

using watch::Attempt;
using watch::Experiment;

// A report lists only the best few, but an experiment is worth making for a lesser candidate too.
std::vector<Diagnosis> candidates_in_depth(Report report, const watch::Testimony& testimony) {
    constexpr int kRounds = 3;
    std::vector<Diagnosis> candidates;
    std::vector<CauseId> listed;
    for (int round = 0; round < kRounds && !report.diagnoses.empty(); ++round) {
        for (auto& diagnosis : report.diagnoses) {
            if (diagnosis.failure) continue;
            listed.push_back(diagnosis.cause);
            candidates.push_back(std::move(diagnosis));
        }
        if (candidates.empty() || candidates.front().confidence >= Confidence::certain) break;
        report = diagnose(testimony.evidence, listed);
    }
    return candidates;
}

// The machine's files cannot show every fault, a corrupt JIT cache for one, so what they rule out comes last.
std::vector<Diagnosis> candidates_to_test(const Report& report, watch::Testimony testimony) {
    auto candidates = candidates_in_depth(report, testimony);
    if (candidates.empty() || candidates.front().confidence >= Confidence::certain) return candidates;
    for (const Fact& fact : std::exchange(testimony.evidence.facts, {})) {
        if (fact.origin != Origin::measured || fact.name.starts_with("env."))
            testimony.evidence.facts.add(fact);
    }
    for (auto& doubted : candidates_in_depth(diagnose(testimony.evidence), testimony))
        candidates.push_back(std::move(doubted));
    return candidates;
}

Result<Attempt> rerun_watched(const watch::Job& job, const VerifyPlan& plan) {
    WatchedRun run(job, plan.machine, plan.instruments);
    Attempt attempt;
    const auto start = watch::Clock::now();
    const auto ending = watch::rerun(run.job(), plan.limit,
                                     {[&](int pid) { run.started(pid); },
                                      [&](std::string_view output) {
                                          run.read(output);
                                          attempt.last_output = watch::since(start);
                                      }});
    if (!ending) return ending.error();
    if (watch::asked_to_hurry()) return Error{"interrupted"};
    attempt.ending = *ending;
    const auto account = ending->failed() ? run.account_of_end(*ending) : WatchedRun::Account{{run.output()}};
    attempt.report = diagnose(account.testimony.evidence);
    attempt.variables = account.variables;
    attempt.stacks = account.testimony.evidence.job.stacks;
    return attempt;
}

void announce(const VerifyPlan& plan, const std::vector<Experiment>& experiments,
              const std::optional<watch::KernelSearch>& search,
              const std::function<void(const std::string&)>& say) {
    std::vector<std::string> command;
    command.reserve(plan.job.command.size());
    const auto shell = host::shell_in_use();
    for (const auto& word : plan.job.command) command.push_back(shell_quote(word, shell));
    say(fmt::format("--verify will rerun this up to {} times, for at most {} each, with no input: {}",
                    experiments.size() + (search ? 2 : 1), watch::format_duration(plan.limit),
                    join(command, " ")));
    say("  1. unchanged, as a control");
    for (std::size_t i = 0; i < experiments.size(); ++i)
        say(fmt::format("  {}. {}, to test {}", i + 2, experiments[i].describe(),
                        experiments[i].candidate.cause));
    if (search) say(fmt::format("  {}. {}, to find the kernel", experiments.size() + 2, search->description));
}

class Verification {
public:
    Verification(const VerifyPlan& plan, const std::function<void(const std::string&)>& say)
        : plan_(plan), say_(say) {}

    void perform(const Attempt& first, const std::vector<Experiment>& experiments,
                 const std::optional<watch::KernelSearch>& search) {
        const auto control = rerun_watched(plan_.job, plan_);
        const bool reproduced = control && watch::same_failure(first, *control);
        record({{},
                "unchanged",
                reproduced ? "reproduced: the same failure"
                : control  ? "not reproduced: " + watch::describe_end(*control)
                           : "unclear: " + control.error().message});
        if (control && !reproduced)
            note_ = "a failure that comes and goes proves nothing, so no experiment was made";
        for (const auto& experiment : experiments) {
            if (!reproduced || proved_ || watch::asked_to_hurry()) break;
            make(experiment, *control);
        }
        const bool is_cured = proved_ && knowledge::cause_of(proved_->cause).blame != Blame::program;
        if (search && reproduced && !is_cured && !watch::asked_to_hurry()) find_kernel(*search);
    }

    Report report_on(Evidence evidence) const {
        if (kernel_) evidence.job.stacks.push_back(*kernel_);
        std::vector<CauseId> tried;
        tried.reserve(disproved_.size());
        for (const auto& entry : disproved_) tried.push_back(entry.cause);
        auto inquiry = reason::examine(evidence, tried);
        Record& record = inquiry.record;
        std::erase_if(record.ruled_out,
                      [&](const RuledOut& entry) { return knowledge::lists(tried, entry.cause); });
        record.ruled_out.insert(record.ruled_out.begin(), disproved_.begin(), disproved_.end());
        if (proved_) reason::admit_proof(*proved_, proof_, inquiry);
        if (!note_.empty()) record.notes.insert(record.notes.begin(), note_);
        record.trials = trials_;
        return conclude::conclude(std::move(inquiry));
    }

private:
    void make(const Experiment& experiment, const Attempt& control) {
        const auto rerun = rerun_watched(experiment.applied_to(plan_.job), plan_);
        const auto outcome = rerun ? watch::judge_rerun(experiment, control, *rerun)
                                   : watch::Outcome{.why = rerun.error().message};
        if (outcome.kind == watch::Outcome::Kind::proved)
            proved_ = static_cast<const Account&>(experiment.candidate);
        if (outcome.kind == watch::Outcome::Kind::revealed)
            proved_ = static_cast<const Account&>(rerun->report.diagnoses.front());
        if (proved_)
            proof_ = fmt::format("The job failed again unchanged; with {}, {}.", experiment.describe(),
                                 outcome.why);
        if (outcome.kind == watch::Outcome::Kind::disproved)
            disproved_.push_back(
                {experiment.candidate.cause, "the job fails in the same way with " + experiment.describe()});
        record({proved_ ? proved_->cause : experiment.candidate.cause, experiment.describe(),
                outcome.describe()});
    }

    void find_kernel(const watch::KernelSearch& search) {
        auto rerun = rerun_watched(search.job, plan_);
        if (!rerun) return record({{}, search.description, "unclear: " + rerun.error().message});
        read::LogReader debugger("cuda-gdb");
        debugger.write(watch::read_core_dump(host::real(), search));
        for (const auto& stacks : {debugger.finish().job.stacks, rerun->stacks}) {
            const auto found = std::ranges::find(stacks, CallStack::Kind::kernel, &CallStack::kind);
            if (found != stacks.end()) kernel_ = *found;
        }
        if (kernel_) kernel_->place.attempt = std::numeric_limits<int>::max();  // of no earlier one
        record({{},
                search.description,
                kernel_ ? "located: " + kernel_->fault + " in " + in_short(kernel_->frames.front())
                        : "unclear: no kernel was named, and " + watch::describe_end(*rerun)});
    }

    void record(Trial trial) {
        trials_.push_back(std::move(trial));
        say_(fmt::format("rerun {}: {}", trials_.size(), trials_.back().outcome));
    }

    const VerifyPlan& plan_;
    const std::function<void(const std::string&)>& say_;
    std::vector<Trial> trials_;
    std::vector<RuledOut> disproved_;
    std::optional<Account> proved_;
    std::string proof_;
    std::optional<CallStack> kernel_;
    std::string note_;
};

}  // namespace

Report verify(const VerifyPlan& plan, const Attempt& first, const WatchedRun::Account& account,
              const std::function<void(const std::string&)>& say) {
    const watch::TemporaryFolder empty;
    const watch::JobHost host(host::real(), plan.job.variables);
    auto experiments = watch::plan_experiments(candidates_to_test(first.report, account.testimony),
                                               {host, account.machine, empty.path()});
    const watch::TemporaryFolder cores;
    Evidence evidence = account.testimony.evidence;
    std::optional<watch::KernelSearch> search;
    if (watch::calls_for_a_kernel_search(first.report)) {
        search = watch::plan_kernel_search(host, account.machine, plan.job, cores.path());
        if (!search)
            evidence.notes.emplace_back(
                "with compute-sanitizer or cuda-gdb on PATH, --verify would name the kernel; "
                "both are parts of the CUDA toolkit");
        if (plan.most_reruns == 2 && !experiments.empty()) search.reset();
    }
    experiments.resize(std::min(experiments.size(), plan.most_reruns - (search ? 2 : 1)));
    const bool has_nothing_to_try = experiments.empty() && !search;
    if (has_nothing_to_try || first.ending.took > plan.limit) {
        const auto why = has_nothing_to_try ? "no experiment fits this failure"
                                            : "the job took " + watch::format_duration(first.ending.took) +
                                                  " to fail, more than --rerun-limit allows";
        evidence.notes.insert(evidence.notes.begin(), "--verify made no rerun: " + why);
        return diagnose(evidence);
    }
    announce(plan, experiments, search, say);
    Verification verification(plan, say);
    verification.perform(first, experiments, search);
    return verification.report_on(std::move(evidence));
}

}  // namespace cuwhy::app
