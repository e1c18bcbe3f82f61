#include "read/rule_matcher.hpp"

#include <algorithm>
#include <deque>
#include <tuple>

#include "util/pattern.hpp"
#include "util/template.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

struct CompiledTrigger {
    explicit CompiledTrigger(const knowledge::Trigger& trigger)
        : source(trigger),
          pattern(trigger.pattern, Pattern::Case::any),
          veto(trigger.unless, Pattern::Case::any) {}

    bool is_vetoed_by(std::string_view line) const { return !source.unless.empty() && veto.found_in(line); }

    const knowledge::Trigger& source;
    Pattern pattern;
    Pattern veto;
};

const CompiledTrigger& trigger_of(unsigned rule) {
    // Never freed: that would take a tenth of the time that a paste needs.
    static const auto& triggers = *[] {
        auto& all = *new std::deque<CompiledTrigger>;
        for (const auto& signature : knowledge::signatures()) all.emplace_back(signature.trigger);
        for (const auto& extractor : knowledge::extractors()) all.emplace_back(extractor.trigger);
        for (const auto& cue : knowledge::cue_rules()) all.emplace_back(cue.trigger);
        return &all;
    }();
    return triggers[rule];
}

const CompiledTrigger& trigger_of(const knowledge::Signature& signature) {
    return trigger_of(static_cast<unsigned>(&signature - knowledge::signatures().data()));
}

// The rule's place within `rules`, whose ids start at `first_id`; null if it is of another kind.
template <typename Rule>
const Rule* rule_among(std::span<const Rule> rules, std::size_t first_id, unsigned id) {
    return id >= first_id && id - first_id < rules.size() ? &rules[id - first_id] : nullptr;
}

void extract(const knowledge::Extractor& extractor, const Pattern& pattern, const Match& match,
             std::vector<Extracted>& facts) {
    const auto group = [&](std::string_view name) -> std::optional<std::string> {
        const auto text = trim(pattern.named(match, name));
        return text.empty() ? std::nullopt : std::optional<std::string>(text);
    };
    for (const auto& entry : extractor.facts) {
        auto name = fill_template(entry.name, group);
        auto value = fill_template(entry.value, group);
        if (name && value) facts.push_back({FactName::read(*name), std::move(*value)});
    }
}

}  // namespace

bool triggers(const knowledge::Signature& signature, std::string_view line) {
    const auto& trigger = trigger_of(signature);
    const auto holds = [&](std::string_view literal) { return contains_caseless(line, literal); };
    return std::ranges::any_of(trigger.source.text, holds) && trigger.pattern.found_in(line) &&
           !trigger.is_vetoed_by(line);
}

void RuleMatcher::load(std::string_view line) {
    line_ = line;
    scan_literals(Literals::all, line, hits_);
    std::sort(hits_.begin(), hits_.end(),
              [](const auto& a, const auto& b) { return std::tie(a.rule, a.end) < std::tie(b.rule, b.end); });
    hits_.erase(std::unique(hits_.begin(), hits_.end(),
                            [](const auto& a, const auto& b) { return a.rule == b.rule; }),
                hits_.end());
}

bool RuleMatcher::confirms(unsigned rule) const {
    const auto& trigger = trigger_of(rule);
    return (trigger.source.pattern.empty() || trigger.pattern.found_in(line_)) &&
           !trigger.is_vetoed_by(line_);
}

bool RuleMatcher::vetoes(const knowledge::Signature& signature) const {
    return trigger_of(signature).is_vetoed_by(line_);
}

std::vector<SignatureHit> RuleMatcher::signatures(bool for_prose) const {
    std::vector<SignatureHit> found;
    for (const auto& hit : hits_) {
        const auto* signature = rule_among(knowledge::signatures(), 0, hit.rule);
        if (signature != nullptr && signature->in_prose == for_prose && confirms(hit.rule)) {
            found.push_back({signature, hit.end});
        }
    }
    return found;
}

std::vector<Extracted> RuleMatcher::facts(bool for_prose) const {
    std::vector<Extracted> facts;
    for (const auto& hit : hits_) {
        const auto* extractor = rule_among(knowledge::extractors(), knowledge::signatures().size(), hit.rule);
        if (extractor == nullptr || extractor->in_prose != for_prose) continue;
        const auto& trigger = trigger_of(hit.rule);
        const auto matches =
            trigger.source.pattern.empty() ? std::vector<Match>(1) : trigger.pattern.search_all(line_);
        if (matches.empty() || trigger.is_vetoed_by(line_)) continue;
        for (const auto& match : matches) extract(*extractor, trigger.pattern, match, facts);
    }
    return facts;
}

std::vector<const knowledge::CueRule*> RuleMatcher::cues(knowledge::Medium medium) const {
    const auto first_id = knowledge::signatures().size() + knowledge::extractors().size();
    std::vector<const knowledge::CueRule*> found;
    for (const auto& hit : hits_) {
        const auto* cue = rule_among(knowledge::cue_rules(), first_id, hit.rule);
        if (cue != nullptr && cue->where == medium && confirms(hit.rule)) found.push_back(cue);
    }
    return found;
}

bool RuleMatcher::has_cue(CueId name) const {
    const auto first_id = knowledge::signatures().size() + knowledge::extractors().size();
    return std::any_of(hits_.begin(), hits_.end(), [&](const LiteralHit& hit) {
        const auto* cue = rule_among(knowledge::cue_rules(), first_id, hit.rule);
        return cue != nullptr && cue->name == name && confirms(hit.rule);
    });
}

}  // namespace cuwhy::read
