#include "read/collector.hpp"

#include <algorithm>
#include <set>

#include "read/fact_values.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kMostSymptoms = 100'000;
constexpr std::size_t kMostFacts = 20'000;
constexpr std::size_t kMostValuesOfAFact = 32;
constexpr std::size_t kMostCues = 2'000;
constexpr int kMostLinesOfACue = 24;
constexpr int kMostTracesOfASignature = 16;

bool belongs_to_one_error(const FactName& fact_name) {
    return fact_name.starts_with("memory.") || fact_name.starts_with("gpu.memory.");
}

void drop_working_setups(std::vector<Fact>& facts) {
    std::set<std::pair<FactName, int>> known_otherwise;
    for (const auto& fact : facts) {
        if (fact.subject != kWorkingSetup) known_otherwise.emplace(fact.name, fact.place.post);
    }
    std::erase_if(facts, [&](const Fact& fact) {
        return fact.subject == kWorkingSetup && known_otherwise.contains({fact.name, fact.place.post});
    });
    for (auto& fact : facts) {
        if (fact.subject == kWorkingSetup) fact.subject.clear();
    }
}

}  // namespace

Collector::Scope Collector::scope_of(std::string_view name, const Place& place) {
    return {std::string(name), place.post, place.attempt, place.rank.value_or(-1)};
}

void Collector::add(Symptom symptom) {
    // Until finish(), progress_after holds the progress at the last occurrence.
    symptom.progress_before = symptom.progress_after = progress_;
    symptom.last_line = symptom.place.line;
    const auto scope = scope_of(symptom.signature, symptom.place);
    const auto known = symptom_index_.find(scope);
    if (known == symptom_index_.end()) {
        overflowed_ = overflowed_ || symptoms_.size() == kMostSymptoms;
        if (overflowed_) return;
        if (!symptom.frames.empty() && ++traces_kept_[symptom.signature] > kMostTracesOfASignature)
            symptom.frames = {};
        symptom_index_.emplace(scope, symptoms_.size());
        symptoms_.push_back(std::move(symptom));
        return;
    }
    Symptom& first = symptoms_[known->second];
    const auto count = first.count + (symptom.last_line != first.last_line ? 1 : 0);
    // If the job went on after the earlier one, this is the one to show; so is one with a traceback.
    if (progress_ > first.progress_after ||
        (first.frames.empty() && !symptom.frames.empty() && first.count < 4)) {
        first = std::move(symptom);
    } else {
        first.last_line = symptom.last_line;
    }
    first.count = count;
    first.progress_after = progress_;
}

void Collector::add(Fact fact) {
    fact.name = canonical_name(fact.name);
    auto value = canonical_value(knowledge::type_of(fact.name), fact.value);
    if (!value || facts_.size() == kMostFacts) return;
    fact.value = std::move(*value);
    if (fact.name == "runtime.version" || (fact.name == "toolkit.version" && !cuda_version_)) {
        cuda_version_ = Version::parse(fact.value);
    }
    const bool per_error = belongs_to_one_error(fact.name);
    if (!per_error) fact.place.rank.reset();
    auto& indexes = fact_indexes_[scope_of(fact.name, fact.place)];
    const bool repeated = std::any_of(indexes.begin(), indexes.end(), [&](std::size_t index) {
        const Fact& known = facts_[index];
        return known.value == fact.value && known.origin == fact.origin &&
               known.place.gpu == fact.place.gpu && known.subject == fact.subject &&
               (!per_error || known.place.line == fact.place.line);
    });
    if (repeated) return;
    if (indexes.size() == kMostValuesOfAFact) {
        facts_[indexes.back()] = std::move(fact);
        return;
    }
    indexes.push_back(facts_.size());
    facts_.push_back(std::move(fact));
}

void Collector::add(Cue cue) {
    if (cues_.size() < kMostCues &&
        ++cues_seen_[{cue.name.str(), cue.place.post, cue.place.attempt, -1}] <= kMostLinesOfACue) {
        cues_.push_back(std::move(cue));
    }
}

Evidence Collector::finish(const PostSplitter& posts) {
    const auto post_number = posts.settle(symptoms_, facts_);
    for (auto& symptom : symptoms_) {
        symptom.progress_after = progress_ - symptom.progress_after;
        symptom.place.post = post_number[symptom.place.post];
    }
    for (auto& fact : facts_) fact.place.post = post_number[fact.place.post];
    drop_working_setups(facts_);
    for (auto& cue : cues_) cue.place.post = post_number[cue.place.post];
    std::stable_sort(symptoms_.begin(), symptoms_.end(),
                     [](const Symptom& a, const Symptom& b) { return a.place.line < b.place.line; });
    Evidence evidence{std::move(symptoms_), std::move(cues_), Facts(std::move(facts_))};
    if (overflowed_)
        evidence.warnings.push_back("only the first " + std::to_string(kMostSymptoms) +
                                    " distinct errors were kept");
    return evidence;
}

}  // namespace cuwhy::read
