#include "answers/remedies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "answers/index.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::answers {
namespace {

using knowledge::lists;

// Rivals are on a par with a leader that is only possible.
std::string standing_of(const Report& report, std::size_t rank) {
    const auto& diagnosis = report.diagnoses[rank];
    const bool outranked = diagnosis.confidence < report.diagnoses.front().confidence && !diagnosis.failure;
    return fmt::format("{} ({})", diagnosis.cause, outranked ? "less likely" : name_of(diagnosis.confidence));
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

const std::deque<Pattern>& remedy_patterns() {
    static const auto patterns = [] {
        std::deque<Pattern> compiled;
        for (const auto& remedy : knowledge::remedies())
            compiled.emplace_back(remedy.pattern, Pattern::Case::any);
        return compiled;
    }();
    return patterns;
}

bool proposes_nothing(std::string_view sentence) {
    static const Pattern kFailed(
        R"((n't|not|never) (\w+ )?(work|help|fix|solve)|no (luck|use|effect)|to no avail|but (it )?fail)"
        R"(|still (get|hav|fail|see|the same)|(don't|do not|never|no need to) (run|use|set|need|do))",
        Pattern::Case::any);
    return sentence.starts_with('>') || sentence.ends_with('?') || kFailed.found_in(sentence);
}

std::vector<std::string_view> sentences_of(std::string_view text) {
    std::vector<std::string_view> sentences;
    for (auto line : words(text, "\r\n")) {
        line = trim(line);
        const bool quoted = line.starts_with('>');
        for (std::size_t i = 1; !quoted && i < line.size(); ++i) {
            if (line[i] != ' ' || !contains(".?!", line.substr(i - 1, 1))) continue;
            sentences.push_back(line.substr(0, i));
            line.remove_prefix(i + 1);
            i = 0;
        }
        sentences.push_back(line);
    }
    return sentences;
}

}  // namespace

JudgedRemedy judge_remedy(const knowledge::Remedy& remedy, const Report& report) {
    const auto verdict = [&](Fit fit, std::string because) {
        return JudgedRemedy{std::string(remedy.id), std::string(remedy.title), fit, std::move(because)};
    };
    if (const auto* framework = other_framework(remedy.frameworks, report.facts)) {
        const auto wanted = join({remedy.frameworks.begin(), remedy.frameworks.end()}, " or ");
        return verdict(Fit::ruled_out, fmt::format("it is for {}, and this is {}", wanted, framework->value));
    }
    if (const auto rank = deciding_diagnosis(remedy, report); rank < report.diagnoses.size()) {
        const bool cures = lists(remedy.cures, report.diagnoses[rank].cause);
        const auto effect = (cures ? "it cures " : "it does not cure ") + standing_of(report, rank);
        if (remedy.risk.empty()) return verdict(cures ? Fit::fits : Fit::hides, effect);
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

std::vector<Proposal> proposals_in(std::string_view text) {
    auto sentences = sentences_of(text);
    std::erase_if(sentences, proposes_nothing);
    std::vector<Proposal> proposals;
    for (std::size_t i = 0; i < knowledge::remedies().size(); ++i) {
        const auto found = std::find_if(sentences.begin(), sentences.end(), [&](std::string_view sentence) {
            return remedy_patterns()[i].found_in(sentence);
        });
        if (found != sentences.end()) proposals.push_back({knowledge::remedies()[i].id, *found});
    }
    return proposals;
}

}  // namespace cuwhy::answers
