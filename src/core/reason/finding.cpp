#include "reason/finding.hpp"

#include <algorithm>

namespace cuwhy::reason {

bool Finding::firm() const {
    return std::all_of(support.begin(), support.end(), [](const Fact& fact) { return fact.firm(); });
}

Confidence Finding::strength() const {
    return firm() ? at_most : std::min(at_most, Confidence::likely);
}

Finding healthy(CauseId cause, std::string statement, std::initializer_list<const Fact*> support) {
    return {.name = "healthy",
            .statement = std::move(statement),
            .support = support_of(support),
            .rules_out = cause};
}

std::vector<Fact> support_of(std::initializer_list<const Fact*> facts) {
    std::vector<Fact> support;
    for (const Fact* fact : facts) {
        if (fact != nullptr) support.push_back(*fact);
    }
    return support;
}

}  // namespace cuwhy::reason
