#pragma once

#include <string>
#include <vector>

#include "model/fact.hpp"
#include "model/grades.hpp"
#include "names/findings.hpp"

namespace cuwhy::reason {

// What a judge concludes from facts alone. Its name is a predicate that clues can use.
struct Finding {
    FindingId name;
    std::string statement;  // one lower-case clause, fit for a headline
    std::vector<Fact> support;
    // Set if the finding is a fault in itself: `check` reports it, and `explain` raises that cause.
    CauseId cause;
    Confidence confidence = Confidence::certain;  // at most; facts that are not firm lower it
    CauseId rules_out;

    bool firm() const;
};
using Findings = std::vector<Finding>;

// Skips null pointers.
std::vector<Fact> support_of(std::initializer_list<const Fact*> facts);

}  // namespace cuwhy::reason
