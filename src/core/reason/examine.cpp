#include "reason/examine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "knowledge/causes.hpp"
#include "knowledge/tables.hpp"
#include "names/cues.hpp"
#include "reason/care.hpp"
#include "reason/chain.hpp"
#include "reason/judges/judges.hpp"
#include "reason/machine_notes.hpp"
#include "reason/pods/pods.hpp"
#include "reason/priors.hpp"
#include "reason/timeline/host_reports.hpp"
#include "reason/timeline/timeline.hpp"
#include "reason/weigh.hpp"
#include "reason/whereabouts.hpp"
#include "setup/frames.hpp"
#include "util/host_list.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostFailures = 12;
constexpr std::size_t kMostRivals = 5;
constexpr std::size_t kFewestRivals = 3;
constexpr double kRivalShare = 0.04;
constexpr double kNegligibleShare = 0.002;
constexpr double kWorthShowing = 1.9;
constexpr double kOverwhelmingShare = 0.85;
constexpr double kStrongInfluence = 20;

template <typename Test>
bool any_sign(const Failure& failure, Test test) {
    return std::any_of(failure.signs.begin(), failure.signs.end(),
                       [&](const Sign& sign) { return sign.weight > 0 && test(sign); });
}

bool is_answered_for(const Influence& influence) {
    constexpr double kWorthRepeating = 1.1;
    return influence.is_an_answer && influence.factor >= kWorthRepeating;
}

// A clue for the cause, clues against its rivals, or a second message that points the same way.
bool is_supported(const Candidate& leader, const Failure& failure) {
    const auto odds = [](double share) { return share / std::max(1 - share, kNegligibleShare); };
    const Place& root = failure.root.symptom->place;
    const auto agrees = [&](const Sign& sign) {
        const auto& [place, text] = std::tie(sign.symptom->place, sign.symptom->text);
        return leading_cause(*sign.signature) == leader.cause &&
               !(place.same_document(root) && place.line == root.line &&
                 (text == failure.root.symptom->text || contains(text, "...")));
    };
    return (!leader.influences.empty() && leader.influences.front().factor >= kWorthShowing) ||
           odds(leader.share) >= kWorthShowing * odds(leader.prior) || any_sign(failure, agrees);
}

bool is_tentative(CauseId cause, const Situation& situation) {
    const Failure& failure = situation.failure;
    const auto& root = *failure.root.signature;
    const bool is_slowed = root.role == knowledge::Role::warning &&
                           (root.component == Component::cooling || root.component == Component::power);
    return any_sign(failure, [](const Sign& sign) { return sign.symptom->may_be_expected; }) ||
           rests_on_hearsay(cause, failure) ||
           (is_slowed && is_desktop_card(situation.setup->facts.value("gpu.name")));
}

Basis basis_of(const Candidate& leader, const Situation& situation, bool others_were_tried) {
    constexpr double kExpectedShare = 0.05;
    const Failure& failure = situation.failure;
    const auto& root = *failure.root.signature;
    const bool by_message = any_sign(failure, [&](const Sign& sign) {
        return sign.signature->entails && !sign.symptom->is_hearsay &&
               leading_cause(*sign.signature) == leader.cause;
    });
    const bool by_fact = std::any_of(leader.influences.begin(), leader.influences.end(),
                                     [](const auto& one) { return one.entails; });
    const bool expected = any_sign(failure, [&](const Sign& sign) {
        return listed_share(*sign.signature, leader.cause) >= kExpectedShare;
    });
    const bool by_answer = std::ranges::any_of(leader.influences, is_answered_for);
    // No node is drained on the odds of one message, and only a program's own error is trusted so far.
    const bool by_odds = leader.share >= kOverwhelmingShare && root.role == knowledge::Role::failure &&
                         !root.generic && !root.in_prose && !root.loose &&
                         knowledge::cause_of(leader.cause).action != Action::exclude_node;
    return {.entailed = by_message || (by_fact && expected),
            .supported = by_message || by_answer || by_odds || is_supported(leader, failure),
            .by_elimination = (others_were_tried || root.causes.empty()) && !by_fact && !by_answer,
            .only_waited = root.role == knowledge::Role::echo && root.stage == knowledge::Stage::collective,
            .tentative = is_tentative(leader.cause, situation)};
}

// A sticky error is raised by whichever call comes next.
bool is_asynchronous(const Situation& situation) {
    const auto is_sticky = [](const Sign& sign) {
        const auto rows = knowledge::status_codes_table();
        return std::any_of(rows.begin(), rows.end(), [&](const auto& row) {
            return row.sticky.raw == "yes" && knowledge::lists(sign.signature->statuses, row.name.raw);
        });
    };
    if (situation.setup->facts.holds("env.CUDA_LAUNCH_BLOCKING=1")) return false;
    return situation.cue("kernel-assertion") != nullptr || any_sign(situation.failure, is_sticky);
}

Account account_of(const Candidate& candidate, const Situation& situation) {
    const auto& cause = knowledge::cause_of(candidate.cause);
    const Failure& failure = situation.failure;
    Account account{.cause = cause.name,
                    .summary = std::string(cause.title),
                    .care = care_of(candidate, failure),
                    .signature = failure.root.signature->id,
                    .share = candidate.share};
    const auto root_says = std::string(failure.root.signature->says);
    add_quote({failure.root.symptom->place, failure.root.symptom->text, root_says}, account);
    add_quote({failure.shown->place, failure.shown->text, ""}, account);
    const Ground* headlined = nullptr;
    for (const auto& influence : candidate.influences) {
        const auto& [factor, ground, entails, headline, is_an_answer] = influence;
        if (factor < kWorthShowing && !is_answered_for(influence)) continue;
        for (const auto& fact : ground.facts) add_chain(fact, situation.setup->facts, account);
        for (const auto& quote : ground.quotes) add_quote(quote, account);
        if (headline && headlined == nullptr) headlined = &ground;
        add_step(ground.statement, account);
    }
    if (headlined != nullptr)
        account.summary = headlined->headline.empty() ? headlined->statement : headlined->headline;
    account.setup =
        situation.setup_for(headlined != nullptr ? headlined->facts : std::vector<Fact>{}, account.care);
    account.by_prior_alone = account.reasoning.empty();
    if (account.by_prior_alone) {
        const double share = listed_share(*failure.root.signature, cause.name);
        add_step(share >= 0.8    ? "that error usually has this cause"
                 : share >= 0.25 ? "that error often has this cause"
                                 : "that error can have this cause",
                 account);
    }
    std::stable_sort(account.evidence.begin(), account.evidence.end(), [](const Quote& a, const Quote& b) {
        return std::tie(a.place.source, a.place.member, a.place.cell, a.place.line) <
               std::tie(b.place.source, b.place.member, b.place.cell, b.place.line);
    });
    if (cause.blame == Blame::program) {
        if (const Frame* own = users_frame(situation.frames)) account.user_frame = *own;
        account.asynchronous = is_asynchronous(situation);
    }
    return account;
}

// Returns whether it is a GPU failure at all.
bool add_failure(const Failure& failure, const Evidence& context, const std::vector<CauseId>& tried,
                 Inquiry& inquiry) {
    const Situation situation(failure, context);
    auto ranking = rank_causes(situation, tried);
    // A message that names no cause leaves only the stage's odds, which mean nothing until a clue moves
    // them. A person's bare complaint is not even a GPU failure unless the facts say so.
    const bool is_complaint = failure.root.signature->in_prose;
    const auto is_raised = [&](const Candidate& one) {
        return !one.influences.empty() &&
               one.influences.front().factor >= (is_complaint ? kStrongInfluence : kWorthShowing);
    };
    if (failure.root.signature->causes.empty() &&
        std::none_of(ranking.candidates.begin(), ranking.candidates.end(), is_raised)) {
        if (is_complaint) return false;
        ranking = {};
    }
    const bool is_first = !std::exchange(inquiry.has_gpu_failure, true);
    if (is_first) {
        inquiry.record.failure = Quote{failure.shown->place, failure.shown->text};
        inquiry.record.ruled_out = std::move(ranking.ruled_out);
        inquiry.record.facts = situation.setup->facts;
        inquiry.record.facts.add_all(situation.setup->unused);
    }
    for (std::size_t place = 0;
         place < std::min(ranking.candidates.size(), is_first ? kMostRivals : kFewestRivals); ++place) {
        const Candidate& candidate = ranking.candidates[place];
        if (place > 0 && candidate.share < (place < kFewestRivals ? kNegligibleShare : kRivalShare)) break;
        inquiry.suspects.push_back(
            {account_of(candidate, situation),
             place == 0 ? basis_of(candidate, situation, !tried.empty()) : Basis{.is_rival = true}});
        if (!is_first)
            inquiry.suspects.back().account.failure = Quote{
                failure.shown->place, failure.shown->text,
                failure.shown->place.post == inquiry.record.failure->place.post ? "" : "another poster's"};
    }
    return true;
}

void add_ranks(const Timeline& timeline, Inquiry& inquiry) {
    const auto& [onset, ranks] = std::tie(timeline.onset, timeline.ranks);
    Record& record = inquiry.record;
    const auto has_ended = [](const auto& rank) { return rank.second.ending < Ending::stopped; };
    if (ranks.size() < 2 || std::none_of(ranks.begin(), ranks.end(), has_ended)) return;
    record.ranks =
        fold_ranks(ranks, onset.rank && record.failure ? record.failure->place.rank : std::nullopt);
    if (!onset.stragglers || onset.is_held_up) return;
    if (inquiry.suspects.empty()) record.notes.push_back(onset.stragglers->reasoning);
    for (auto& [account, basis] : inquiry.suspects) {
        if (!account.failure) add_step(onset.stragglers->reasoning, account);
    }
}

bool is_in_gpu_code(const std::vector<Frame>& frames) {
    static const Pattern of_gpu(R"(cuda|nccl|triton|[/\\_]gpu)", Pattern::Case::any);
    return !frames.empty() && of_gpu.found_in(frames.back().file);
}

// A failure that is no GPU matter still has a place in the user's code, and a reason to act on.
void add_other_error(const Timeline& timeline, Inquiry& inquiry) {
    Record& record = inquiry.record;
    const Symptom* error = record.failure ? timeline.symptom_at(record.failure->place) : nullptr;
    Course& course = *inquiry.course;
    if (record.failure && course.ending == Ending::unknown && !course.stop) course.ending = Ending::exited;
    if (error == nullptr) return;
    if (const auto& storage = timeline.present.storage) {
        const Place& place = storage->symptom->place;
        const auto& host = record.failure->place.host;
        if (host.empty() || place.host.empty() || short_host(host) == short_host(place.host))
            course.storage = {{place, storage->symptom->text, std::string(storage->signature->says)},
                              storage->signature->operator_action == OperatorAction::service};
    }
    if (const Frame* own = users_frame(error->frames)) record.user_frame = *own;
    record.may_concern_gpu =
        is_in_gpu_code(error->frames) || (!error->in_a_log && timeline.remarks.has("mentions-gpu", *error));
    if (error != timeline.other_error || course.ending == Ending::killed) return;
    const bool is_crash = timeline.remarks.is_on_its_line("crash", *error);
    course.ending = is_crash ? Ending::killed : Ending::failed;
    course.first_error = error->text;
}

bool hides_its_reason(const Stop* stop) {
    return stop != nullptr && (stop->reason == Stop::Reason::gave_up || stop->reason == Stop::Reason::lost ||
                               stop->reason == Stop::Reason::failed_probe);
}

void note_earlier_jobs(const Evidence& evidence, Record& record) {
    constexpr std::size_t kMostNamed = 2;
    std::vector<std::string> notes;
    std::size_t failed = 0;
    for (const auto& job : evidence.earlier_jobs) {
        const Inquiry earlier = examine(job, {});
        const auto& failure = earlier.record.failure;
        if (!failure || ++failed > kMostNamed) continue;
        const auto cause =
            earlier.suspects.empty() ? "" : " (" + earlier.suspects.front().account.cause.str() + ")";
        notes.push_back("an earlier job failed" + cause + " at " + cite(failure->place, failure->text));
    }
    notes.insert(
        notes.begin(),
        fmt::format(
            "this is about the newest of {} jobs, {}{}", evidence.earlier_jobs.size() + 1, evidence.name,
            failed == 0
                ? ""
                : fmt::format("; {} of the others failed: name a file to have it explained", failed)));
    record.notes.insert(record.notes.begin(), notes.begin(), notes.end());
}

}  // namespace

Inquiry examine(const Evidence& evidence, const std::vector<CauseId>& tried) {
    if (!evidence.kubernetes.empty()) return examine_pods(evidence, tried);
    const Timeline timeline(evidence);
    const auto& [onset, failures] = std::tie(timeline.onset, timeline.failures);
    Inquiry inquiry{.record = {.notes = evidence.notes,
                               .warnings = evidence.warnings,
                               .allotted_hosts = evidence.job.nodes},
                    .course = Course{timeline.is_one_job,
                                     onset.ending,
                                     onset.quote ? onset.quote->text : "",
                                     {},
                                     timeline.hosts_alike,
                                     hosts_reported(timeline.present)}};
    if (timeline.present.stop != nullptr) inquiry.course->stop = *timeline.present.stop;
    Record& record = inquiry.record;
    const Failure* first = nullptr;
    for (const auto& failure : std::span(failures).first(std::min(failures.size(), kMostFailures))) {
        if (add_failure(failure, timeline.context, tried, inquiry) && first == nullptr) first = &failure;
    }
    if (failures.size() > kMostFailures)
        record.warnings.push_back(
            fmt::format("only the first {} of {} failures were diagnosed", kMostFailures, failures.size()));
    if (first == nullptr) record.facts = Setup(timeline.context.facts).facts;
    record.failure = timeline.first_failure(first);
    if (first == nullptr) add_other_error(timeline, inquiry);
    if (auto note = first == nullptr ? note_on_harmless_xids(record.facts) : ""; !note.empty())
        record.notes.push_back(std::move(note));
    record.gives_no_reason =
        first == nullptr && record.failure &&
        (inquiry.course->ending == Ending::killed || inquiry.course->ending == Ending::exited ||
         hides_its_reason(timeline.present.stop));
    add_whereabouts(timeline, inquiry);
    add_memory_use(evidence, inquiry);
    if (!evidence.earlier_jobs.empty()) note_earlier_jobs(evidence, record);
    if (timeline.is_one_job) add_ranks(timeline, inquiry);
    record.notes.insert(record.notes.end(), timeline.context.notes.begin(), timeline.context.notes.end());
    return inquiry;
}

}  // namespace cuwhy::reason
