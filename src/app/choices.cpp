#include "app/choices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "advise/prescribe/source_plan.hpp"
#include "reason/check.hpp"

namespace cuwhy::app {
namespace {

using Role = Choice::Role;

const Fact* framework_in(const Facts& facts) {
    for (const auto& name : FactNameList{"torch.version", "tensorflow.version", "jax.version"}) {
        if (const Fact* release = facts.best(name)) return release;
    }
    return nullptr;
}

auto age(const Choice& choice) {
    const Fact* release = framework_in(choice.facts);
    return std::pair(Version::parse(release != nullptr ? release->value : ""),
                     choice.facts.version("torch.cuda"));
}

// Leaves the choices that speak for the project.
void keep_foremost(std::vector<Choice>& choices) {
    if (std::ranges::count(choices, Role::development, &Choice::role) < std::ssize(choices))
        std::erase_if(choices, [](const Choice& choice) { return choice.role == Role::development; });
    // Beside loose pins, a variant holds nothing back. One that names its CUDA is still a way to install.
    const bool has_loose = std::ranges::any_of(choices, &Choice::loose);
    const auto is_optional = [&](const Choice& choice) {
        return choice.loose || (has_loose && choice.role != Role::main);
    };
    std::erase_if(choices, [&](const Choice& choice) {
        return is_optional(choice) && !choice.loose && !choice.facts.version("torch.cuda");
    });
    // A range beside a lock is what was locked, and a build for the CPU is for people without a GPU.
    const auto standing = [&](const Choice& choice) {
        return std::tuple(!is_optional(choice), choice.facts.value("torch.cuda") != "none",
                          !is_optional(choice) && framework_in(choice.facts)->firm());
    };
    const auto best = standing(*std::ranges::max_element(choices, {}, standing));
    std::erase_if(choices, [&](const Choice& choice) { return standing(choice) < best; });
}

Facts pins_in(const Choice& choice) {
    return choice.facts.where([](const Fact& fact) { return fact.name.starts_with("pin."); });
}

// Returns whether the framework's release is only what loose pins allow.
bool choose(std::vector<Choice> choices, Snapshot& snapshot) {
    keep_foremost(choices);
    // What is installed, or given as a binary, is the thing itself.
    if (framework_in(snapshot.facts) != nullptr) {
        snapshot.facts.add_all(pins_in(choices[0]));
        return false;
    }

    std::ranges::stable_sort(choices, std::greater(), age);
    const auto faults_with = [&](const Choice& choice) {
        Facts facts = snapshot.facts;
        facts.add_all(choice.facts);
        return reason::check(facts).suspects.size();
    };
    const Choice& chosen = *std::ranges::min_element(choices, {}, faults_with);
    const Fact* release = framework_in(chosen.facts);
    const bool has_fault = release != nullptr && chosen.facts.value("torch.cuda") != "none" &&
                           faults_with(chosen) > faults_with({});
    const bool counts = !chosen.loose || has_fault;
    snapshot.facts.add_all(counts ? chosen.facts : pins_in(chosen));
    if (counts) return chosen.loose;
    snapshot.warnings.push_back(
        chosen.file + ": it holds no framework to a release that cuwhy knows" +
        (release != nullptr
             ? fmt::format("; PyTorch {}, which an installer takes today, shows no fault", release->value)
             : ", so no release is judged"));
    return true;
}

void plan_sources(Snapshot& snapshot, bool is_loose) {
    const Fact* build = snapshot.facts.best("source.build");
    if (build == nullptr || snapshot.facts.has("source.cuda")) return;
    // Loose pins leave the recipe free to take any release that they allow.
    const Setup setup(snapshot.facts.where(
        [&](const Fact& fact) { return !is_loose || !fact.name.starts_with("torch."); }));
    const auto plan = advise::plan_for_sources(setup);
    if (plan.empty())
        snapshot.warnings.push_back(build->place.source + ": its sources are not judged: " +
                                    (setup.gpus.empty()
                                         ? "name a GPU with --gpu"
                                         : "cuwhy knows no toolchain for this GPU and driver"));
    snapshot.facts.add_all(plan);
}

}  // namespace

void settle_choices(Snapshot& snapshot) {
    auto choices = std::exchange(snapshot.choices, {});
    const bool is_loose = !choices.empty() && choose(std::move(choices), snapshot);
    plan_sources(snapshot, is_loose);
}

}  // namespace cuwhy::app
