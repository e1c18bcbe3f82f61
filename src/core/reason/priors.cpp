#include "reason/priors.hpp"

#include <algorithm>

namespace cuwhy::reason {
namespace {

double total_of(knowledge::Weights weights) {
    double total = 0;
    for (const auto& weight : weights) total += weight.value;
    return total;
}

void add_share(Odds& odds, knowledge::Weights weights, double share) {
    const double total = total_of(weights);
    for (const auto& weight : weights) odds[weight.cause] += share * weight.value / total;
}

}  // namespace

Odds prior_of(const knowledge::Signature& signature) {
    constexpr double kUnlistedShare = 0.04;
    Odds odds;
    add_share(odds, signature.causes, 1 - kUnlistedShare);
    add_share(odds, knowledge::causes_at(signature.stage),
              signature.entails ? kUnlistedShare / 20 : kUnlistedShare);
    double total = 0;
    for (const auto& [cause, value] : odds) total += value;
    for (auto& [cause, value] : odds) value /= total;
    return odds;
}

double specificity(const knowledge::Signature& signature) {
    constexpr double kLeast = 1e-6;
    const double total = total_of(signature.causes);
    double agreement = 0;  // the chance that two reports of it have one cause
    for (const auto& weight : signature.causes) agreement += weight.value / total * (weight.value / total);
    // A library's own words know more than the status inside them.
    return std::max(kLeast, agreement * agreement * (signature.statuses.empty() ? 1 : 0.6));
}

double listed_share(const knowledge::Signature& signature, CauseId cause) {
    for (const auto& weight : signature.causes) {
        if (weight.cause == cause) return weight.value / total_of(signature.causes);
    }
    return 0;
}

CauseId leading_cause(const knowledge::Signature& signature) {
    const auto& causes = signature.causes;
    const auto top =
        std::max_element(causes.begin(), causes.end(), [](auto a, auto b) { return a.value < b.value; });
    return top == causes.end() ? CauseId{} : top->cause;
}

}  // namespace cuwhy::reason
