#include "knowledge/condition.hpp"

#include <algorithm>

namespace cuwhy::knowledge {

bool lists(Words words, std::string_view word) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

bool lists(std::span<const CauseId> causes, CauseId cause) {
    return std::find(causes.begin(), causes.end(), cause) != causes.end();
}

bool Condition::holds(const std::function<bool(const Predicate&)>& is_true) const {
    return std::all_of(all.begin(), all.end(), is_true) &&
           (any.empty() || std::any_of(any.begin(), any.end(), is_true)) &&
           std::none_of(none.begin(), none.end(), is_true);
}

bool Condition::holds(const Facts& facts) const {
    return holds([&](const Predicate& predicate) { return fact_behind(predicate, facts) != nullptr; });
}

const Fact* fact_behind(const Predicate& predicate, const Facts& facts) {
    const auto name = FactName::read(predicate.name);
    return predicate.value.empty() ? facts.best(name) : facts.with(name, predicate.value);
}

}  // namespace cuwhy::knowledge
