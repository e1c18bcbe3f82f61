#include "answers/index.hpp"

#include <algorithm>

#include "knowledge/rules.hpp"
#include "setup/setup.hpp"
#include "util/text.hpp"

namespace cuwhy::answers {
namespace {

constexpr int kSameMessage = 6;
constexpr int kSameFramework = 4;
constexpr int kOtherFramework = -20;
constexpr int kSameFact = 3;
constexpr int kOtherFact = -1;
constexpr int kHasCure = 4;
constexpr int kOfficial = 1;
constexpr int kWholeShare = 12;  // for a cause that has all the weight among its rivals

constexpr std::size_t kThreadsOfLeader = 4;
constexpr std::size_t kThreadsOfGuess = 2;
constexpr std::size_t kThreadsOfRival = 1;

// `wanted` lists values or version series, such as "7.5 8.6" or "colab".
bool fact_is_among(const Fact& fact, std::string_view wanted) {
    const auto version = Version::parse(fact.value);
    const auto values = words(wanted);
    return std::any_of(values.begin(), values.end(), [&](std::string_view value) {
        const auto series = Version::parse(value);
        return fact.value == value || (version && series && version->within(*series));
    });
}

int score_facts(const knowledge::Thread& thread, const Facts& facts) {
    int score = 0;
    for (const auto& [name, wanted] : thread.facts) {
        const auto known = facts.all(FactName::read(name));
        const auto matches = [wanted = wanted](const Fact* fact) { return fact_is_among(*fact, wanted); };
        if (!known.empty())
            score += std::any_of(known.begin(), known.end(), matches) ? kSameFact : kOtherFact;
    }
    return score;
}

bool offers_cure(const knowledge::Thread& thread) {
    const auto remedies = knowledge::remedies();
    return std::any_of(remedies.begin(), remedies.end(), [&](const knowledge::Remedy& remedy) {
        return knowledge::lists(thread.remedies, remedy.id) && knowledge::lists(remedy.cures, thread.cause) &&
               remedy.risk.empty();
    });
}

int score_thread(const knowledge::Thread& thread, const Situation& situation) {
    // The floor keeps a difference of versions from reading as another framework.
    int score = std::max(0, score_facts(thread, situation.facts) + (offers_cure(thread) ? kHasCure : 0));
    if (discusses_message(thread, situation)) score += kSameMessage;
    if (thread.official) score += kOfficial;
    if (other_framework(thread.frameworks, situation.facts)) return score + kOtherFramework;
    const bool same_framework = !thread.frameworks.empty() && situation.facts.has("framework");
    return score + (same_framework ? kSameFramework : 0);
}

bool scores_higher(const RankedThread& a, const RankedThread& b) {
    return a.score > b.score;
}

}  // namespace

Situation situation_of(const Report& report, const Diagnosis& diagnosis) {
    Situation situation{.facts = diagnosis.setup ? diagnosis.setup->facts : report.facts};
    if (const auto& failure = diagnosis.failure ? diagnosis.failure : report.failure)
        situation.message = failure->text;
    if (const auto* signature = knowledge::find_signature(diagnosis.signature)) {
        for (const auto literal : signature->trigger.text) situation.message.append("\n").append(literal);
    }
    return situation;
}

std::vector<RankedThread> rank_threads(CauseId cause, const Situation& situation) {
    std::vector<RankedThread> ranked;
    for (const auto& thread : knowledge::threads()) {
        if (thread.cause == cause) ranked.push_back({&thread, score_thread(thread, situation)});
    }
    std::stable_sort(ranked.begin(), ranked.end(), scores_higher);
    return ranked;
}

std::vector<const knowledge::Thread*> choose_threads(const Report& report) {
    std::vector<RankedThread> chosen;
    std::size_t unsettled = 0;
    for (const auto& diagnosis : report.diagnoses) {
        const bool guess = report.diagnoses.front().confidence == Confidence::possible && !diagnosis.failure;
        const bool leads = &diagnosis == &report.diagnoses.front() || diagnosis.failure;
        const auto wanted = !leads ? kThreadsOfRival : guess ? kThreadsOfGuess : kThreadsOfLeader;
        const auto start = chosen.size();
        for (const auto& [thread, score] : rank_threads(diagnosis.cause, situation_of(report, diagnosis))) {
            const auto count = chosen.size() - start;
            const auto is_same = [url = thread->url](const RankedThread& other) {
                return other.thread->url == url;
            };
            // Those about another framework only fill up a list that is short.
            if (count == wanted || (score < 0 && count >= (wanted + 1) / 2)) break;
            if (std::none_of(chosen.begin(), chosen.end(), is_same))
                chosen.push_back({thread, score + static_cast<int>(diagnosis.share * kWholeShare)});
        }
        if (guess) unsettled = chosen.size();
    }
    // While no cause stands out, the thread that is most like this failure is the one to read first.
    std::stable_sort(chosen.begin(), chosen.begin() + static_cast<std::ptrdiff_t>(unsettled), scores_higher);
    std::vector<const knowledge::Thread*> threads;
    threads.reserve(chosen.size());
    for (const auto& entry : chosen) threads.push_back(entry.thread);
    return threads;
}

bool discusses_message(const knowledge::Thread& thread, const Situation& situation) {
    return std::any_of(thread.errors.begin(), thread.errors.end(),
                       [&](std::string_view error) { return contains_caseless(situation.message, error); });
}

const Fact* other_framework(knowledge::Words frameworks, const Facts& facts) {
    const auto is_used = [&](std::string_view framework) { return facts.holds("framework", framework); };
    if (frameworks.empty() || std::any_of(frameworks.begin(), frameworks.end(), is_used)) return nullptr;
    return facts.best("framework");
}

}  // namespace cuwhy::answers
