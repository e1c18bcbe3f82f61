#include "app/choices.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "reason/check.hpp"

namespace cuwhy::app {
namespace {

const Fact* framework_in(const Facts& facts) {
    for (const auto& name : FactNameList{"torch.version", "tensorflow.version", "jax.version"}) {
        if (const Fact* release = facts.best(name)) return release;
    }
    return nullptr;
}

// A range beside a lock is what was locked, and a build for the CPU is for people without a GPU.
auto standing(const Facts& choice) {
    return std::pair(choice.value("torch.cuda") != "none", framework_in(choice)->firm());
}

auto age(const Facts& choice) {
    return std::pair(Version::parse(framework_in(choice)->value), choice.version("torch.cuda"));
}

}  // namespace

void settle_choices(Snapshot& snapshot) {
    auto choices = std::exchange(snapshot.choices, {});
    if (choices.empty()) return;
    // What is installed, or given as a binary, is the thing itself.
    if (framework_in(snapshot.facts) != nullptr)
        return snapshot.facts.add_all(
            choices[0].where([](const Fact& fact) { return fact.name.starts_with("pin."); }));

    const auto best = standing(*std::ranges::max_element(choices, {}, standing));
    std::erase_if(choices, [&](const Facts& choice) { return standing(choice) < best; });
    std::ranges::stable_sort(choices, std::greater(), age);
    const auto faults_with = [&](const Facts& choice) {
        Facts facts = snapshot.facts;
        facts.add_all(choice);
        return reason::check(facts).suspects.size();
    };
    snapshot.facts.add_all(*std::ranges::min_element(choices, {}, faults_with));
}

}  // namespace cuwhy::app
