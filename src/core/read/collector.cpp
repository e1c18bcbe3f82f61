#include "read/collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "read/fact_values.hpp"
#include "read/job/boots.hpp"
#include "read/quoting.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kMostOfAKind = 100'000;
constexpr std::size_t kMostValuesOfAFact = 64;
constexpr int kFactsOfAMessage = 16;

// Farther apart, two exceptions are not of one collapse. A script that dies twice was run twice.
std::uint64_t lines_between_errors(const Symptom& first, const Symptom& second) {
    const bool is_same_script = !first.frames.empty() && !second.frames.empty() &&
                                first.frames.front().file == second.frames.front().file;
    return is_same_script ? 4 : 30;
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

template <typename Item>
void Collector::keep(Item item, std::size_t index, std::vector<Item>& items, const char* kind) {
    if (index < items.size()) {
        items[index] = std::move(item);
    } else if (items.size() < kMostOfAKind) {
        items.push_back(std::move(item));
    } else {
        clipped_.insert(fmt::format("only the first {} distinct {} were kept", kMostOfAKind, kind));
    }
}

void Collector::note_progress() {
    ++progress_;
    if (std::exchange(has_error_since_progress_, false)) ++recoveries_;
}

Collector::Scope Collector::scope_of(const Symptom& symptom) {
    return {symptom.signature, symptom.place.post, symptom.place.attempt, symptom.place.rank.value_or(-1),
            symptom.handled};
}

// Thousands of ranks print the same traceback, and the one that differs matters most.
void Collector::bound_traces(std::size_t index) {
    constexpr std::size_t kMostDistinctTraces = 64;
    const Symptom& symptom = symptoms_[index];
    if (symptom.frames.empty()) return;
    if (traces_seen_.size() < kMostDistinctTraces && traces_seen_.insert(symptom.trace).second) return;
    const auto slot = trace_slots_[symptom.signature].take(symptom.place.attempt, traced_.size());
    if (slot == traced_.size()) {
        traced_.push_back(index);
    } else {
        symptoms_[std::exchange(traced_[slot], index)].frames = {};
    }
}

void Collector::add(Symptom symptom) {
    has_error_since_progress_ = true;
    // Until finish(), progress_after holds the progress at the last occurrence.
    symptom.progress_before = symptom.progress_after = progress_;
    symptom.last_line = symptom.place.line;
    for (const Frame& frame : symptom.frames)
        symptom.trace = symptom.trace * 1'000'003 + std::hash<std::string>{}(frame.file) + frame.line;
    symptom.lines_after = distinct_lines_;
    const auto scope = scope_of(symptom);
    const auto known = symptom_index_.find(scope);
    if (known == symptom_index_.end()) {
        const auto index = symptoms_.size();
        keep(std::move(symptom), index, symptoms_, "errors");
        if (index == symptoms_.size()) return;
        symptom_index_.emplace(scope, index);
        return bound_traces(index);
    }
    Symptom& first = symptoms_[known->second];
    if (symptom.is_hearsay && !first.is_hearsay) return;
    // If the job went on after the earlier one, this is the one to show; so is one with a traceback.
    const bool is_other_error =
        symptom.signature.empty() &&
        (symptom.form > first.form ||
         (symptom.form == first.form &&
          distinct_lines_ > first.lines_after + lines_between_errors(first, symptom)));
    if (progress_ > first.progress_after ||
        (first.frames.empty() && !symptom.frames.empty() && symptom.form >= first.form) || is_other_error ||
        first.text.empty() || first.is_hearsay != symptom.is_hearsay) {
        first = std::move(symptom);
    } else if (symptom.signature.empty() && symptom.form < first.form) {
        return;
    } else {
        first.last_line = symptom.last_line;
    }
    first.progress_after = progress_;
    first.lines_after = distinct_lines_;
}

void Collector::drop_plain_error(const Place& place) {
    const auto known = symptom_index_.find(scope_of({.place = place}));
    if (known != symptom_index_.end() &&
        distinct_lines_ <= symptoms_[known->second].lines_after + kLinesOfAnEnding)
        symptoms_[known->second].text.clear();
}

bool Collector::add_printed(std::vector<Extracted> facts, const Place& place, std::string_view text) {
    bool any = false;
    for (auto& [name, value] : facts) {
        if (name.starts_with(kStatusNumber) || name.starts_with(kEventPrefix)) continue;
        auto quote = quote_of_value(text, value);
        // Facts that a mere word implies, such as the platform, show in prose too.
        any = any || contains(name, ".");
        add(Fact{.name = std::move(name),
                 .value = std::move(value),
                 .origin = Origin::printed,
                 .place = place,
                 .text = std::move(quote)});
    }
    return any;
}

void Collector::note_boot() {
    std::erase_if(values_seen_, [](const auto& seen) { return is_kernels_state(seen.first.first); });
}

void Collector::add(Fact fact) {
    fact.name = canonical_name(fact.name);
    const auto type = knowledge::type_of(fact.name);
    auto value = canonical_value(type, fact.value);
    if (!value) return;
    fact.value = std::move(*value);
    if (fact.name == "runtime.version" || (fact.name == "toolkit.version" && !cuda_version_)) {
        cuda_version_ = Version::parse(fact.value);
    }
    Place& place = fact.place;
    auto index = facts_.size();
    const bool has_room = facts_.size() < kMostOfAKind;
    if (type == knowledge::FactType::usage && has_room) {
        // A message is read again with each line that it is wrapped onto.
        const auto is_same = [&](const Fact& known) {
            return known.name == fact.name && known.value == fact.value && known.place.line == place.line &&
                   known.place.gpu == place.gpu;
        };
        if (std::any_of(facts_.end() - std::min<std::ptrdiff_t>(std::ssize(facts_), kFactsOfAMessage),
                        facts_.end(), is_same))
            return;
        index = usage_slots_[{fact.name, place.post, place.rank.value_or(-1)}].take(episode_at(place), index);
    } else if (has_room) {
        place.rank.reset();
        auto& values = values_seen_[{fact.name, place.post}];
        std::tuple seen(fact.value, fact.subject, fact.origin, place.gpu.value_or(-1));
        if (values.contains(seen)) return;
        if (values.size() == kMostValuesOfAFact) {
            // The ranks name every host.
            if (fact.name != "job.host")
                clipped_.insert(
                    fmt::format("only the first {} values of {} were kept", kMostValuesOfAFact, fact.name));
            return;
        }
        values.insert(std::move(seen));
    }
    keep(std::move(fact), index, facts_, "facts");
}

void Collector::add(Cue cue) {
    const auto index = cue_slots_[{cue.name, cue.place.post}].take(episode_at(cue.place), cues_.size());
    keep(std::move(cue), index, cues_, "phrases");
}

Evidence Collector::finish(const std::vector<int>& post_number) {
    std::erase_if(symptoms_, [](const Symptom& symptom) { return symptom.text.empty(); });
    for (auto& symptom : symptoms_) {
        symptom.lines_after = distinct_lines_ - symptom.lines_after;
        symptom.progress_after = progress_ - symptom.progress_after;
        symptom.place.post = post_number[symptom.place.post];
    }
    for (auto& fact : facts_) fact.place.post = post_number[fact.place.post];
    drop_working_setups(facts_);
    for (auto& cue : cues_) cue.place.post = post_number[cue.place.post];
    std::stable_sort(symptoms_.begin(), symptoms_.end(),
                     [](const Symptom& a, const Symptom& b) { return a.place.line < b.place.line; });
    Evidence evidence{std::move(symptoms_), std::move(cues_), Facts(std::move(facts_))};
    evidence.warnings.assign(clipped_.begin(), clipped_.end());
    return evidence;
}

}  // namespace cuwhy::read
