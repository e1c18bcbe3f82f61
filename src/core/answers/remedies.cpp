#include "answers/remedies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "answers/index.hpp"
#include "util/text.hpp"

namespace cuwhy::answers {
namespace {

using knowledge::lists;

// A rival leads too if the evidence hardly parts it from the first.
bool leads(const Report& report, std::size_t rank) {
    constexpr double kOnAPar = 0.6;
    const auto& [diagnosis, first] = std::tie(report.diagnoses[rank], report.diagnoses.front());
    if (diagnosis.failure && !first.failure) return false;
    return diagnosis.confidence > Confidence::possible ||
           (first.confidence == Confidence::possible && diagnosis.share >= kOnAPar * first.share);
}

std::string standing_of(const Report& report, std::size_t rank) {
    const auto& diagnosis = report.diagnoses[rank];
    const bool is_separate = diagnosis.failure && !report.diagnoses.front().failure;
    return fmt::format("{} ({})", diagnosis.cause,
                       is_separate           ? "a separate failure"
                       : leads(report, rank) ? name_of(diagnosis.confidence)
                                             : "less likely");
}

// The place of the diagnosis that decides the mark, or one past the last. The leader decides if it is
// touched at all; among the rest, a cure counts before a cover.
std::size_t deciding_diagnosis(const knowledge::Remedy& remedy, const Report& report) {
    const auto cures = [&](const Diagnosis& diagnosis) { return lists(remedy.cures, diagnosis.cause); };
    const auto hides = [&](const Diagnosis& diagnosis) {
        return remedy.hides_any || lists(remedy.hides, diagnosis.cause);
    };
    const auto& all = report.diagnoses;
    if (all.empty() || hides(all.front())) return 0;
    const auto cured = std::find_if(all.begin(), all.end(), cures);
    return (cured != all.end() ? cured : std::find_if(all.begin(), all.end(), hides)) - all.begin();
}

JudgedRemedy judge_remedy(const knowledge::Remedy& remedy, const Report& report) {
    const auto verdict = [&](Fit fit, std::string because) {
        return JudgedRemedy{std::string(remedy.id), std::string(remedy.title), fit, std::move(because)};
    };
    if (const auto* framework = other_framework(remedy.frameworks, report.facts)) {
        const auto wanted = join({remedy.frameworks.begin(), remedy.frameworks.end()}, " or ");
        return verdict(Fit::ruled_out, fmt::format("it is for {}, and this is {}", wanted, framework->value));
    }
    if (remedy.for_linux && report.facts.holds("os=windows"))
        return verdict(Fit::ruled_out, "it is for Linux, and this is Windows");
    if (const auto rank = deciding_diagnosis(remedy, report); rank < report.diagnoses.size()) {
        const bool cures = lists(remedy.cures, report.diagnoses[rank].cause);
        const auto effect = (cures ? "it cures " : "it does not cure ") + standing_of(report, rank);
        const auto fit = !cures ? Fit::hides : leads(report, rank) ? Fit::fits : Fit::unsupported;
        if (remedy.risk.empty()) return verdict(fit, effect);
        return verdict(Fit::risky, fmt::format("{}; {}", remedy.risk, effect));
    }
    const auto targets = remedy.cures.empty() ? remedy.hides : remedy.cures;
    for (const auto& excluded : report.ruled_out) {
        if (lists(targets, excluded.cause)) return verdict(Fit::ruled_out, excluded.because);
    }
    if (!remedy.risk.empty()) return verdict(Fit::risky, std::string(remedy.risk));
    return verdict(Fit::unsupported, fmt::format("nothing here points to {}",
                                                 targets.empty() ? "a cause" : targets.front().view()));
}

}  // namespace

std::vector<JudgedRemedy> judge_remedies(knowledge::Words ids, const Report& report) {
    std::vector<JudgedRemedy> judged;
    for (const auto id : ids) {
        for (const auto& remedy : knowledge::remedies()) {
            const auto is_same = [&](const JudgedRemedy& other) { return other.id == id; };
            if (remedy.id == id && std::none_of(judged.begin(), judged.end(), is_same))
                judged.push_back(judge_remedy(remedy, report));
        }
    }
    std::stable_sort(judged.begin(), judged.end(),
                     [](const JudgedRemedy& a, const JudgedRemedy& b) { return a.fit < b.fit; });
    return judged;
}

}  // namespace cuwhy::answers
