#include "reason/explain.hpp"

#include <algorithm>

#include "knowledge/causes.hpp"
#include "knowledge/tables.hpp"
#include "names/cues.hpp"
#include "reason/chain.hpp"
#include "reason/infer.hpp"
#include "reason/priors.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostRivals = 5;
constexpr std::size_t kFewestRivals = 3;
constexpr double kRivalShare = 0.04;
constexpr double kNegligibleShare = 0.002;
constexpr double kCertainShare = 0.95;
constexpr double kWorthShowing = 1.9;
constexpr double kStrongInfluence = 20;

const Sign* sign_entailing(const Failure& failure, CauseId cause) {
    const auto found = std::find_if(failure.signs.begin(), failure.signs.end(), [&](const Sign& sign) {
        return sign.weight > 0 && sign.signature->entails && leading_cause(*sign.signature) == cause;
    });
    return found == failure.signs.end() ? nullptr : &*found;
}

Confidence confidence_in(const Candidate& leader, const Failure& failure, const ExplainOptions& options) {
    const bool expected = std::any_of(failure.signs.begin(), failure.signs.end(), [&](const Sign& sign) {
        return sign.weight > 0 && listed_share(*sign.signature, leader.cause) >= 0.05;
    });
    const bool entailed = std::any_of(leader.influences.begin(), leader.influences.end(),
                                      [](const auto& one) { return one.entails; });
    if (leader.share >= kCertainShare &&
        (sign_entailing(failure, leader.cause) != nullptr || (entailed && expected))) {
        return Confidence::certain;
    }
    // What is left after the likely causes were tried is a guess, however it compares with the rest.
    const bool by_elimination =
        (!options.tried.empty() || failure.root.signature->causes.empty()) && !entailed;
    // Ranks wait for one another whatever went wrong, so waiting alone has to be more one-sided.
    constexpr double kLikelyShareOfAWait = 0.8;
    const bool only_waited = failure.root.signature->role == knowledge::Role::echo &&
                             failure.root.signature->stage == knowledge::Stage::collective;
    const double threshold = std::max(0.6, only_waited ? kLikelyShareOfAWait : 0);
    return leader.share >= threshold && !by_elimination ? Confidence::likely : Confidence::possible;
}

std::optional<Frame> users_frame(const std::vector<Frame>& frames) {
    const auto is_installed = [](const Frame& frame) {
        const auto path = lower(replace_all(frame.file, "\\", "/"));
        return contains(path, "-packages/") || contains(path, "/lib/python") || path.starts_with("<frozen") ||
               path.starts_with("torch/");
    };
    const auto own = std::find_if_not(frames.rbegin(), frames.rend(), is_installed);
    return own == frames.rend() ? std::nullopt : std::optional(*own);
}

// A sticky error is raised by whichever call comes next.
bool is_asynchronous(const Situation& situation) {
    const auto is_sticky = [](const Sign& sign) {
        const auto rows = knowledge::status_codes_table();
        return std::any_of(rows.begin(), rows.end(), [&](const auto& row) {
            return row.sticky.raw == "yes" && knowledge::lists(sign.signature->statuses, row.name.raw);
        });
    };
    const auto& signs = situation.failure.signs;
    if (situation.facts.holds("env.CUDA_LAUNCH_BLOCKING=1")) return false;
    return situation.cue("kernel-assertion") != nullptr ||
           std::any_of(signs.begin(), signs.end(),
                       [&](const Sign& sign) { return sign.weight > 0 && is_sticky(sign); });
}

Diagnosis diagnosis_of(const Candidate& candidate, const Situation& situation) {
    const auto& cause = knowledge::cause_of(candidate.cause);
    const Failure& failure = situation.failure;
    Diagnosis diagnosis{.cause = cause.name,
                        .blame = cause.blame,
                        .action = cause.action,
                        .summary = std::string(cause.title)};
    const auto root_says = std::string(failure.root.signature->says);
    add_quote({failure.root.symptom->place, failure.root.symptom->text, root_says}, diagnosis);
    add_quote({failure.shown->place, failure.shown->text, ""}, diagnosis);
    bool has_headline = false;
    for (const auto& [factor, ground, entails, headline] : candidate.influences) {
        if (factor < kWorthShowing) break;
        for (const auto& fact : ground.facts) add_chain(fact, situation.facts, diagnosis);
        for (const auto& quote : ground.quotes) add_quote(quote, diagnosis);
        if (headline && !has_headline)
            diagnosis.summary = ground.statement.substr(0, ground.statement.find(": it holds"));
        has_headline = has_headline || headline;
        add_step(ground.statement, diagnosis);
    }
    if (diagnosis.reasoning.empty()) {
        const double share = listed_share(*failure.root.signature, cause.name);
        add_step(share >= 0.8 ? root_says
                              : root_says + (share >= 0.25 ? ", which often has this cause"
                                                           : ", which can have this cause"),
                 diagnosis);
    }
    std::stable_sort(diagnosis.evidence.begin(), diagnosis.evidence.end(),
                     [](const Quote& a, const Quote& b) {
                         return std::tie(a.place.source, a.place.member, a.place.cell, a.place.line) <
                                std::tie(b.place.source, b.place.member, b.place.cell, b.place.line);
                     });
    if (cause.blame == Blame::program) {
        diagnosis.user_frame = users_frame(situation.frames);
        diagnosis.asynchronous = is_asynchronous(situation);
    }
    diagnosis.facts = situation.facts;
    diagnosis.signature = failure.root.signature->id;
    diagnosis.share = candidate.share;
    return diagnosis;
}

bool worth_listing(const Candidate& candidate, std::size_t place, Confidence leader) {
    if (place == 0) return true;
    if (leader >= Confidence::certain || place >= kMostRivals) return false;
    return candidate.share >= (place < kFewestRivals ? kNegligibleShare : kRivalShare);
}

void add_failure(const Failure& failure, const Evidence& evidence, const ExplainOptions& options,
                 Report& report) {
    const Situation situation(failure, evidence);
    auto ranking = rank_causes(situation, options);
    // A message that names no cause leaves only the stage's odds, which mean nothing until a clue moves
    // them. A person's bare complaint is not even a GPU failure unless the facts say so.
    const bool is_complaint = failure.root.signature->in_prose;
    const auto is_raised = [&](const Candidate& one) {
        return !one.influences.empty() &&
               one.influences.front().factor >= (is_complaint ? kStrongInfluence : kWorthShowing);
    };
    if (failure.root.signature->causes.empty() &&
        std::none_of(ranking.candidates.begin(), ranking.candidates.end(), is_raised)) {
        if (is_complaint) return;
        ranking = {};
    }
    const Quote shown{failure.shown->place, failure.shown->text};
    const bool is_first = !report.failure;
    if (is_first) {
        report.failure = shown;
        report.ruled_out = std::move(ranking.ruled_out);
        report.facts = situation.facts;
    }
    if (ranking.candidates.empty()) return;
    const auto confidence = confidence_in(ranking.candidates.front(), failure, options);
    for (std::size_t place = 0;
         place < ranking.candidates.size() && worth_listing(ranking.candidates[place], place, confidence);
         ++place) {
        if (!is_first && place >= (confidence == Confidence::possible ? kFewestRivals : 1)) break;
        auto& diagnosis = report.diagnoses.emplace_back(diagnosis_of(ranking.candidates[place], situation));
        if (place == 0) diagnosis.confidence = confidence;
        if (!is_first) diagnosis.failure = shown;
    }
}

}  // namespace

Report explain(const Evidence& evidence, const ExplainOptions& options) {
    Timeline timeline = find_failures(evidence);
    Report report{.notes = std::move(timeline.notes), .warnings = evidence.warnings};
    for (const auto& failure : timeline.failures) add_failure(failure, evidence, options, report);
    if (!report.failure) {
        report.facts = infer(evidence.facts);
    } else {
        report.verdict = report.diagnoses.empty() ? Verdict::unknown : Verdict::diagnosed;
    }
    return report;
}

}  // namespace cuwhy::reason
