#include "app/run.hpp"

#include <cerrno>

#include "app/explain.hpp"
#include "app/verify.hpp"
#include "conclude/conclude.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "watch/relay/supervisor.hpp"
#include "watch/witness/recent_output.hpp"
#include "watch/witness/side_logs.hpp"

namespace cuwhy::app {
namespace {

using watch::Duration;
using watch::Notice;

constexpr Duration kAnalysisLimit = std::chrono::seconds(90);
constexpr int kMostReruns = 100;
constexpr const char* kNoCommand = "there is no command to run. For example: cuwhy run -- python train.py";

struct RunPlan {
    VerifyPlan verify;
    std::optional<Duration> stall;
};

Result<Duration> duration_option(const std::string& name, const std::string& text) {
    const auto duration = watch::parse_duration(text);
    if (!duration) return Error{name + ": '" + text + "' is not a time such as 90s, 10m or 2h"};
    return *duration;
}

// NCCL's is off unless asked for: its file would swallow the output of a job that sets NCCL_DEBUG itself.
Result<std::vector<std::string>> side_logs_of(const RunOptions& options, const watch::Job& job) {
    const bool by_default = options.side_logs.empty();
    std::vector<std::string> libraries;
    if (options.side_logs == "none" || (by_default && watch::starts_elsewhere(job))) return libraries;
    for (const auto name : words(by_default ? std::string_view("cuda,cudnn") : options.side_logs, ",")) {
        if (name != "cuda" && name != "cudnn" && name != "nccl")
            return Error{"--side-logs: '" + std::string(name) + "' is none of cuda, cudnn, nccl and none"};
        libraries.emplace_back(name);
    }
    return libraries;
}

Result<RunPlan> plan_of(const RunOptions& options) {
    if (options.command.empty()) return Error{kNoCommand};
    RunPlan plan{.verify = {.job = {options.command, host::real().variables()}, .machine = options.machine}};
    if (!options.stall.empty()) {
        if (kOnWindows) return Error{"--stall " + std::string(kHangsNeedLinux)};
        const auto stall = duration_option("--stall", options.stall);
        if (!stall) return stall.error();
        plan.stall = *stall;
    }
    const auto limit = duration_option("--rerun-limit", options.rerun_limit);
    if (!limit) return limit.error();
    const auto reruns = parse_integer(options.reruns).value_or(0);
    if (reruns < 2 || reruns > kMostReruns)
        return Error{"--reruns: '" + options.reruns +
                     "' is not a number from 2 to 100; the first rerun is the control"};
    auto side_logs = side_logs_of(options, plan.verify.job);
    if (!side_logs) return side_logs.error();
    // Now, and not after a day's training.
    if (const auto given = check_options(options.machine); !given) return given.error();
    plan.verify.limit = *limit;
    plan.verify.most_reruns = static_cast<std::size_t>(reruns);
    plan.verify.instruments = {std::move(*side_logs), !options.no_stacks};
    return plan;
}

class Analyst {
public:
    Analyst(const RunOptions& options, const RunPlan& plan, const RunListener& listener, WatchedRun& run)
        : options_(options), plan_(plan), listener_(listener), run_(run) {}

    void follow(watch::Feed& feed) {
        const auto read = [this](std::string_view output) {
            run_.read(output);
            if (plan_.stall) recent_.write(output);
            if (!resumed_) resumed_ = watch::Clock::now();
        };
        while (const auto notice = feed.next_notice(read)) {
            if (notice->kind == Notice::Kind::started) run_.started(notice->pid);
            if (notice->kind == Notice::Kind::stalled) report_stall(*notice, feed);
            if (notice->kind != Notice::Kind::ended) continue;
            if (notice->ending.failed()) return report_failure(*notice);
            if (options_.report_success) report_success();
            return;
        }
    }

private:
    void report_stall(const Notice& notice, const watch::Feed& feed) {
        watch::Testimony hang;
        if (look_at_hang(notice.pid, true, hang).empty() || feed.has_output()) return;
        hang_ = std::move(hang);
        resumed_.reset();
        const auto silence = watch::format_duration(notice.silence);
        hang_.add_fact("job.silence", silence);
        const auto testimony = run_.account_so_far(recent_.read(kOutputSource), hang_, notice.silence);
        listener_.report({diagnose(testimony.evidence),
                          "the job has printed nothing for " + silence + ", and is left running", true,
                          true});
    }

    void report_failure(const Notice& notice) {
        const auto& ending = notice.ending;
        const bool ended_in_stall = (ending.interrupted || ending.signal != 0) &&
                                    (!resumed_ || watch::since(*resumed_) < std::chrono::seconds(10));
        auto account = run_.account_of_end(ending, ended_in_stall ? hang_ : watch::Testimony{});
        if (notice.output_lost)
            account.testimony.evidence.warnings.emplace_back(
                "the job printed faster than cuwhy could read, so it skipped a part, and later line numbers "
                "are too low");
        if (notice.scrolled_away)
            account.testimony.evidence.warnings.emplace_back(
                "only what the console still held was read; to have all of it read, add `> job.log 2>&1`");

        JobReport told{diagnose(account.testimony.evidence), "the job " + ending.describe(), true};
        // Whoever ends a job, or closes its pipe, knows why it ended.
        const bool on_purpose = ending.interrupted || ending.signal == kSigInt || ending.signal == kSigPipe;
        if (options_.verify && !on_purpose) {
            listener_.report(told);
            told.report = verify(plan_.verify, {ending, std::move(told.report)}, account, listener_.progress);
        }
        told.worth_showing = !on_purpose || told.report.verdict != Verdict::none;
        listener_.report(told);
    }

    void report_success() {
        const Report complaints = diagnose(run_.output());
        Record record{.facts = complaints.facts};
        record.facts.add({"job.exit_status", "0", Origin::measured});
        if (complaints.failure)
            record.notes.push_back("the job ended well, although it printed: " + complaints.failure->text);
        listener_.report({conclude::conclude({std::move(record)}), "the job exited with status 0"});
    }

    const RunOptions& options_;
    const RunPlan& plan_;
    const RunListener& listener_;
    WatchedRun& run_;
    watch::RecentOutput recent_;
    watch::Testimony hang_;                            // at the last stall
    std::optional<watch::Clock::time_point> resumed_;  // when the job next printed
};

Result<watch::Ending> watch_job(const RunOptions& options, const RunPlan& plan, const RunListener& listener) {
    watch::prepare_to_supervise();
    WatchedRun run(plan.verify.job, options.machine, plan.verify.instruments);
    const int reruns = options.verify ? static_cast<int>(plan.verify.most_reruns) : 0;
    return watch::supervise(
        run.job(), {.analyst = [&](watch::Feed& feed) { Analyst(options, plan, listener, run).follow(feed); },
                    .stall = plan.stall,
                    .analysis_limit = kAnalysisLimit + reruns * (plan.verify.limit + kAnalysisLimit),
                    .analyse_success = options.report_success});
}

// For what a shell would have made of the words, or what people expect one to.
std::string hint_at_command(const std::string& word) {
    if (host::real().is(word, host::Kind::file) && word.find_first_of("/\\") == word.npos)
        return "; for the file here, write " + (word.ends_with(".py") ? "python " + word : "./" + word);
    if (kOnWindows) return {};
    static const Pattern assignment(R"(^\w+=\S*$)");
    if (assignment.found_in(word))
        return "; set variables before `cuwhy run`, or start the command with `env`";
    return contains(word, " ") ? "; give the command without quotes, or after `sh -c`" : "";
}

}  // namespace

Error run(const RunOptions& options, const RunListener& listener) {
    constexpr int kExitCannotRun = 126;
    constexpr int kExitNotFound = 127;
    const auto plan = plan_of(options);
    if (!plan) return {plan.error().message, kExitOwnFault};
    const auto ending = watch_job(options, *plan, listener);
    if (ending && ending->lost_output && !ending->failed())
        return {"the job ended well, but some of its output could not be written", kExitOwnFault};
    if (ending) watch::end_like(*ending);
    const int code = ending.error().code;
    if (code == ENOENT)
        return {ending.error().message + hint_at_command(options.command.front()), kExitNotFound};
    return {ending.error().message, code == 0 ? kExitOwnFault : kExitCannotRun};
}

Result<Done> save_report(const std::string& path, std::string_view text) {
    return watch::overwrite(path, text);
}

Result<Done> make_room_for_report(const std::string& path, const RunOptions& options) {
    // Who takes the option for a switch puts the job's own script after it.
    if (options.command.empty()) return Error{kNoCommand};
    static const Pattern script(R"(\.(?:py|ipynb|sh|bat|cmd|ps1|exe)$)", Pattern::Case::any);
    const auto head = host::real().head(path, 4);
    if (!head.empty() && (script.found_in(path) || head.starts_with("#!") || head == "\177ELF"))
        return Error{path + " is a program, and the report would replace it; name a file for the report"};
    return save_report(path, "");
}

}  // namespace cuwhy::app
