#include "reason/weigh.hpp"

#include <algorithm>
#include <map>

#include "knowledge/programs.hpp"
#include "knowledge/questions.hpp"
#include "reason/priors.hpp"
#include "reason/replies.hpp"

namespace cuwhy::reason {
namespace {

constexpr double kWarningSupport = 30;
constexpr double kHintSupport = 8;
// Ruling out what no one would have suspected is not worth saying.
constexpr double kWorthMentioning = 0.02;

// By cause, then by group: clues that go together count once.
using Influences = std::map<CauseId, std::map<std::string, Influence>>;

void influence(Influences& influences, CauseId cause, const std::string& group, Influence added) {
    const auto strength = [](double factor) { return factor == 0 ? 1e9 : std::max(factor, 1 / factor); };
    const auto [known, is_new] = influences[cause].emplace(group, added);
    if (!is_new && strength(added.factor) > strength(known->second.factor)) known->second = std::move(added);
}

Odds mixed_prior(const Failure& failure) {
    Odds odds;
    double total = 0;
    for (const auto& sign : failure.signs) total += sign.weight;
    for (const auto& sign : failure.signs) {
        if (sign.weight == 0) continue;
        for (const auto& [cause, share] : prior_of(*sign.signature))
            odds[cause] += share * sign.weight / total;
    }
    return odds;
}

void add_supporting_signs(const Failure& failure, Influences& influences) {
    for (const auto& sign : failure.signs) {
        const auto& [symptom, signature, weight] = std::tie(sign.symptom, sign.signature, sign.weight);
        const bool is_warning = signature->role == knowledge::Role::warning && !signature->in_prose;
        const auto culprit = failure.root.signature->printed_by;
        const bool is_only_imported = signature->on_import && !culprit.empty() &&
                                      culprit != signature->printed_by &&
                                      knowledge::is_kind(culprit, knowledge::ProgramKind::framework);
        if (weight > 0 || is_only_imported || !(is_warning || signature->role == knowledge::Role::hint))
            continue;
        const double support = is_warning ? kWarningSupport : kHintSupport;
        for (const auto& cause : signature->causes) {
            const double share = listed_share(*signature, cause.cause);
            const std::string says(signature->says);
            influence(influences, cause.cause, "warnings",
                      {1 + support * share * share, {says, {}, {{symptom->place, symptom->text, says}}}});
        }
    }
}

void add_findings(const Findings& findings, Influences& influences) {
    for (const auto& finding : findings) {
        if (!finding.rules_out.empty())
            influence(influences, finding.rules_out, "healthy", {0, ground_of(finding)});
        if (finding.cause.empty()) continue;
        const bool entails = finding.strength() >= Confidence::certain;
        const double factor = entails                                   ? 400
                              : finding.at_most == Confidence::possible ? 4
                              : finding.firm()                          ? 80
                                                                        : 30;
        influence(influences, finding.cause, "findings", {factor, ground_of(finding), entails, true});
    }
}

std::optional<Ground> ground_of(const knowledge::Condition& condition, const Situation& situation) {
    if (!condition.holds([&](const auto& predicate) { return situation.ground(predicate).has_value(); }))
        return std::nullopt;
    Ground ground;
    for (const auto& predicate : condition.all) ground.join(*situation.ground(predicate));
    for (const auto& predicate : condition.any) {
        auto one = situation.ground(predicate);
        if (!one) continue;
        ground.join(std::move(*one));
        break;
    }
    return ground;
}

void add_clues(const Situation& situation, Influences& influences) {
    for (const auto& clue : knowledge::clues()) {
        auto ground = ground_of(clue.when, situation);
        if (!ground) continue;
        const bool states_figures = clue.entails && !ground->statement.empty();
        if (!clue.because.empty())
            ground->statement += (ground->statement.empty() ? "" : ": ") + std::string(clue.because);
        for (const auto& [cause, factor] : clue.weights) {
            // What a person claims can make a cause unlikely, never impossible.
            const double applied = factor == 0 && !ground->firm ? 0.05 : factor;
            influence(
                influences, cause, std::string(clue.group.empty() ? clue.id : clue.group),
                {applied, *ground, clue.entails && ground->firm && factor > 1, states_figures && factor > 1});
        }
    }
}

// Bayes's rule: a cause gains by how much likelier it makes the answer than the causes do on the whole.
void add_answers(const Facts& facts, const Odds& causes, Influences& influences) {
    for (const auto& question : knowledge::questions()) {
        const auto answer = facts.value(question.fact());
        if (answer != "yes" && answer != "no") continue;
        const auto chance = [&](double of_yes) { return answer == "yes" ? of_yes : 1 - of_yes; };
        const std::string statement(answer == "yes" ? question.if_yes : question.if_no);
        double mean = 0;
        for (const auto& [cause, prior] : causes) mean += prior * chance(question.chance_of_yes(cause));
        for (const auto& [cause, prior] : causes) {
            influence(influences, cause, question.fact().str(),
                      {.factor = chance(question.chance_of_yes(cause)) / mean,
                       .ground = {statement},
                       .is_an_answer = true});
        }
    }
}

}  // namespace

Ranking rank_causes(const Situation& situation, const std::vector<CauseId>& tried) {
    Influences influences;
    add_supporting_signs(situation.failure, influences);
    add_findings(situation.findings, influences);
    add_clues(situation, influences);
    for (auto& [cause, factor, ground] : advice_of_replies(situation))
        influence(influences, cause, "replies", {factor, std::move(ground)});
    for (const auto& cause : tried)
        influence(influences, cause, "tried", {0, {"its fix was tried, and did not help"}});

    const Odds priors = mixed_prior(situation.failure);
    add_answers(situation.setup->facts, priors, influences);

    Ranking ranking;
    double total = 0;
    for (const auto& [cause, prior] : priors) {
        Candidate candidate{cause, prior, prior};
        for (auto& [group, one] : influences[cause]) {
            const bool overruled =
                one.factor == 0 && group == "healthy" && influences[cause].contains("findings");
            if (overruled) continue;
            if (one.factor == 0 && candidate.share > 0 && (prior >= kWorthMentioning || group == "tried")) {
                ranking.ruled_out.push_back({cause, one.ground.statement});
            }
            candidate.share *= one.factor;
            candidate.influences.push_back(one);
        }
        std::stable_sort(candidate.influences.begin(), candidate.influences.end(),
                         [](const auto& a, const auto& b) { return a.factor > b.factor; });
        total += candidate.share;
        if (candidate.share > 0) ranking.candidates.push_back(std::move(candidate));
    }
    for (auto& candidate : ranking.candidates) candidate.share /= total;
    std::stable_sort(ranking.candidates.begin(), ranking.candidates.end(),
                     [](const auto& a, const auto& b) { return a.share > b.share; });
    return ranking;
}

}  // namespace cuwhy::reason
