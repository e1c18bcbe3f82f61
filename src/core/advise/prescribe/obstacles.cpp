#include "advise/prescribe/obstacles.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "advise/prescribe/caveats.hpp"

namespace cuwhy::advise {
namespace {

std::optional<PackageSet> any_set(const std::vector<Order>& orders, const Target& target) {
    for (const auto& order : orders) {
        if (auto set = best_set(order, target)) return set;
    }
    return std::nullopt;
}

std::string pythons_in_words(const PackageSet& set) {
    const auto pythons = set.pythons();
    return "Python " + pythons.front().str() + (pythons.size() > 1 ? " to " + pythons.back().str() : "");
}

std::string other_machine(const std::vector<Order>& orders, const Target& target) {
    const auto* whose = target.driver_is_fixed ? ", so ask the administrators" : "";
    Target any_python = target;
    any_python.python.reset();
    if (const auto set = any_set(orders, any_python))
        return fmt::format("Python {} must change: there is a set for {}", target.python->str(),
                           pythons_in_words(*set));
    for (const Target& kept : {target, any_python}) {
        std::optional<PackageSet> set;
        const auto driver = first_driver_where(
            kept, [&](const Target& other) { return (set = any_set(orders, other)).has_value(); });
        if (!driver) continue;
        return fmt::format("the driver must change{}: there is a set for driver {} or later{}", whose,
                           *driver, kept.python == target.python ? "" : ", with " + pythons_in_words(*set));
    }
    const Target anywhere{.gpus = target.gpus, .windows = target.windows, .cpu = target.cpu};
    const auto last = target.gpus.empty() ? std::nullopt : compat::last_driver_branch(target.gpus.front());
    if (last && any_set(orders, anywhere)) {
        return fmt::format("the driver must change{}: branch {} is the last for {}", whose, *last,
                           target.gpus.front().sm());
    }
    if (target.windows && any_set(orders, target.anywhere()))
        return "Windows must change: there is a set for Linux, and so for WSL 2";
    const auto has_a_set = [&](ComputeCapability gpu) {
        return any_set(orders, {.gpus = {gpu}, .cpu = target.cpu}).has_value();
    };
    if (target.gpus.size() > 1 && std::ranges::all_of(target.gpus, has_a_set))
        return "no set serves " + gpu_list(target) + " together: make an environment for each kind of GPU";
    return {};
}

std::string other_packages(const Order& order, const Target& target) {
    const Target anywhere = target.anywhere();
    const bool is_arm = target.cpu == compat::Cpu::aarch64;
    const auto on_gpus =
        (target.gpus.empty() ? "" : " on " + gpu_list(target)) + (is_arm ? " with an Arm processor" : "");
    Order growing{.framework = order.framework, .framework_extras = order.framework_extras};
    if (order.framework && !best_set(growing, anywhere))
        return fmt::format("no build of {} that cuwhy knows runs{}", label_of(*order.framework), on_gpus);
    growing.framework_versions = order.framework_versions;
    if (order.framework && !best_set(growing, anywhere)) {
        return fmt::format("{}{} must change: no such build{} runs{}", id_of(*order.framework).view(),
                           order.framework_versions, is_arm ? " that cuwhy knows" : "", on_gpus);
    }
    for (const auto& wish : order.wishes.packages) {
        const Order alone{.framework = order.framework, .wishes = {{wish}}};
        if (!best_set(alone, anywhere))
            return fmt::format("{} must change: no such release that cuwhy knows runs{}", wish.str(),
                               on_gpus);
        growing.wishes.packages.push_back(wish);
        if (!best_set(growing, anywhere)) {
            return fmt::format("{}{} must change: no such release goes with the other packages",
                               wish.is_named ? "" : "the installed ", wish.str());
        }
    }
    for (const auto& hold : order.wishes.holds) {
        growing.wishes.holds.push_back(hold);
        if (!best_set(growing, anywhere))
            return fmt::format("{}, which {} requires, must change: no set meets it{}", hold.str(), hold.by,
                               on_gpus);
    }
    return "no set that cuwhy knows runs on this machine";
}

}  // namespace

std::optional<int> first_driver_where(const Target& target, const std::function<bool(const Target&)>& holds) {
    if (target.jetson) return std::nullopt;
    for (const auto& release : knowledge::cuda_releases_table()) {
        Target other = target;
        other.ceiling = Version::parse(release.cuda.text());
        other.driver =
            compat::release_driver(release, target.windows ? compat::Os::windows : compat::Os::posix);
        if (target.ceiling && other.driver && other.ceiling > target.ceiling && holds(other))
            return other.driver->part(0);
    }
    return std::nullopt;
}

std::string not_made_for_arm(const Order& order) {
    if (order.framework && catalog(*order.framework, compat::Cpu::aarch64).empty())
        return lacks_cuda_on_arm(*order.framework);
    for (const auto& wish : order.wishes.packages) {
        const auto lacking = compat::lacking_on_arm(wish.package);
        if (!lacking.empty())
            return fmt::format(
                "{} must change: PyPI has no wheel of {} for Arm with CUDA, so build that from source",
                wish.package, lacking);
    }
    return {};
}

std::string what_must_change(const std::vector<Order>& orders, const Target& target) {
    auto unkept = orders;
    for (auto& order : unkept) order.kept = nullptr;
    if (const auto set = any_set(unkept, target)) {
        return fmt::format("the installed {} must change: name {} as well, for a set with {}",
                           label_of(set->build->framework), id_of(set->build->framework).view(),
                           set->build->label());
    }
    const auto machine = other_machine(unkept, target);
    return machine.empty() ? other_packages(unkept.front(), target) : machine;
}

}  // namespace cuwhy::advise
