#include "advise/prescribe/order.hpp"

#include <tuple>

#include "compat/pep440.hpp"

namespace cuwhy::advise {

bool is_allowed(const Build& build, const std::string& versions) {
    if (versions.empty()) return true;
    if (build.framework == Framework::tensorflow) {
        const auto exact = versions.starts_with("==") ? Version::parse(versions.substr(2)) : std::nullopt;
        if (exact && exact->first(2) == build.version) return true;
    }
    const auto tag = build.framework == Framework::torch ? "+" + std::string(build.flavour) : "";
    return compat::satisfies(build.version.str() + tag, versions) == true;
}

std::optional<PackageSet> best_set(const Order& order, const Target& target) {
    if (!driver_serves_gpus(target)) return std::nullopt;
    if (!order.framework) return set_around(nullptr, order.wishes, target);
    Target for_gpu = target;
    Target for_driver = target;
    for_gpu.exact_gpu = for_driver.exact_driver = true;
    const auto merit = [&](const PackageSet& set) {
        const Build& build = *set.build;
        std::vector<std::optional<compat::PackageVersion>> named;
        for (const auto& wish : order.wishes.packages) {
            if (wish.is_named)
                named.push_back(compat::PackageVersion::parse(set.find(wish.package)->version()));
        }
        return std::tuple(&build == order.kept && !order.names_framework, runs_on(build, for_gpu), named,
                          build.version, runs_on(build, for_driver), build.is_default, build.cuda);
    };
    std::optional<PackageSet> best;
    for (const auto& build : catalog(*order.framework)) {
        if (!runs_on(build, target) || !is_allowed(build, order.framework_versions)) continue;
        auto set = set_around(&build, order.wishes, target);
        if (set && (!best || merit(*set) > merit(*best))) best = std::move(set);
    }
    return best;
}

}  // namespace cuwhy::advise
