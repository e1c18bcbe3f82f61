#include "reason/finding.hpp"

#include <algorithm>

namespace cuwhy::reason {

bool Finding::firm() const {
    return std::all_of(support.begin(), support.end(), [](const Fact& fact) { return fact.firm(); });
}

std::vector<Fact> support_of(std::initializer_list<const Fact*> facts) {
    std::vector<Fact> support;
    for (const Fact* fact : facts) {
        if (fact != nullptr) support.push_back(*fact);
    }
    return support;
}

}  // namespace cuwhy::reason
