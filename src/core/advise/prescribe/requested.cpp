#include "advise/prescribe/requested.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "advise/advise.hpp"
#include "advise/prescribe/caveats.hpp"
#include "advise/prescribe/installing.hpp"
#include "advise/prescribe/jetson.hpp"
#include "advise/prescribe/obstacles.hpp"
#include "advise/prescribe/order.hpp"
#include "compat/pep440.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

// A name that people use for a package whose GPU build is published under others; the last is tried first.
std::vector<std::string> published_names(const std::string& name) {
    static const std::map<std::string, std::string, std::less<>> aliases{{"pytorch", "torch"},
                                                                         {"tensorflow-gpu", "tensorflow"},
                                                                         {"jaxlib", "jax"},
                                                                         {"onnxruntime", "onnxruntime-gpu"}};
    if (const auto alias = aliases.find(name); alias != aliases.end()) return {alias->second};
    std::vector<std::string> names;
    for (const auto& row : knowledge::packages_table()) {
        if (row.name.raw.starts_with(name + "-cuda")) names.emplace_back(row.name.raw);
    }
    return names.empty() ? std::vector{name} : names;
}

std::optional<Framework> framework_of(const std::string& package) {
    if (const auto framework = framework_named(ProgramId::find(package))) return framework;
    const auto source = compat::cuda_source(package);
    return source && source != compat::CudaSource::own ? std::optional(Framework::torch) : std::nullopt;
}

// Empty if the tables have no release of it at all. Arm has none that x86-64 lacks.
std::string newest_known(const std::string& package, const std::string& versions) {
    std::string newest;
    const auto note = [&](const std::string& version) {
        if (versions.empty() || compat::satisfies(version, versions) == true) newest = version;
    };
    for (const auto& release : compat::releases_of(package, compat::Cpu::x86_64))
        note(std::string(release.version.raw));
    if (const auto framework = framework_of(package); framework && !compat::cuda_source(package)) {
        for (const auto& build : catalog(*framework, compat::Cpu::x86_64)) {
            if (is_allowed(build, versions)) newest = build.version.str();
        }
    }
    return newest;
}

// A slip of one letter would have a stranger's package installed.
std::string misspelt_name(const std::vector<Requirement>& requirements) {
    std::vector<std::string_view> known{"torch", "tensorflow"};
    for (const auto& row : knowledge::packages_table()) known.push_back(row.name.raw);
    for (const auto& requirement : requirements) {
        const auto& name = requirement.package;
        if (!newest_known(published_names(name).front(), {}).empty()) continue;
        const auto near =
            std::ranges::find_if(known, [&](auto other) { return edit_distance(name, other) == 1; });
        if (near != known.end()) return fmt::format("is {} meant to be {}?", name, *near);
    }
    return {};
}

Result<Done> add_to(Order& order, const Requirement& requirement, const Setup& setup) {
    const auto& package = requirement.package;
    const auto newest = newest_known(package, {});
    if (newest.empty()) {
        order.unjudged.push_back(requirement.str());
        order.wishes.holds.push_back({requirement, "the command line"});
        return Done{};
    }
    if (newest_known(package, requirement.versions).empty()) {
        return Error{fmt::format("cuwhy's tables have no release that meets {}; the newest in them is {}",
                                 requirement.str(), newest)};
    }
    const auto framework = framework_of(package);
    if (framework && order.framework && framework != order.framework) {
        return Error{fmt::format("{} and {} each pin NVIDIA's libraries: prescribe an environment for each",
                                 label_of(*order.framework), label_of(*framework))};
    }
    if (framework) order.framework = framework;
    if (!compat::cuda_source(package)) {
        order.framework_versions = requirement.versions;
        order.framework_extras = requirement.extras;
        order.names_framework = true;
        return Done{};
    }
    const std::string installed(setup.facts.value(FactName::of("package.", package)));
    order.wishes.packages.push_back({requirement, installed, true});
    return Done{};
}

void add_what_is_installed(Order& order, const Setup& setup) {
    const auto installed = installed_framework(setup);
    if (!installed || (order.framework && order.framework != installed->framework)) return;
    // Its CUDA libraries are there to stay, and a runtime beside it has to use the same.
    order.kept = installed_build(*installed);
    if (!order.framework && order.kept == nullptr) return;
    order.framework = installed->framework;
    order.wishes.torch = installed->beside.torch;
    std::ranges::copy(installed->beside.holds, std::back_inserter(order.wishes.holds));
    for (const auto& wish : installed->beside.packages) {
        if (std::ranges::count(order.wishes.packages, wish.package, &Wish::package) == 0)
            order.wishes.packages.push_back(wish);
    }
}

// One for each choice of the names under which the packages are published, the best first.
Result<std::vector<Order>> orders_for(const std::vector<Requirement>& requirements, const Setup& setup) {
    std::vector<Order> orders(1);
    for (auto requirement : requirements) {
        std::vector<Order> longer;
        std::optional<Error> refusal;
        for (const auto& name : published_names(requirement.package)) {
            requirement.package = name;
            for (Order order : orders) {
                if (const auto added = add_to(order, requirement, setup); !added) {
                    refusal = added.error();
                } else {
                    longer.insert(longer.begin(), std::move(order));
                }
            }
        }
        if (longer.empty()) return *refusal;
        orders = std::move(longer);
    }
    if (orders.front().unjudged.size() == requirements.size()) {
        if (const auto slip = misspelt_name(requirements); !slip.empty())
            return Error{"cuwhy's tables have none of these packages; " + slip};
        return Error{
            "cuwhy's tables have none of these packages; add the framework that they use, as in "
            "`cuwhy prescribe torch " +
            requirements.front().package + "`"};
    }
    const auto installed = installed_framework(setup);
    const auto wanted = orders.front().framework;
    if (installed && installed->cuda && wanted && wanted != installed->framework) {
        return Error{fmt::format(
            "this environment has {}, and {} would replace NVIDIA's libraries under it: prescribe in "
            "a new environment",
            label_of(installed->framework), label_of(*wanted))};
    }
    // A runtime that cannot share the installed framework's CUDA lives beside it, on its own.
    const auto apart = wanted || !installed ? std::vector<Order>{} : orders;
    for (auto& order : orders) add_what_is_installed(order, setup);
    orders.insert(orders.end(), apart.begin(), apart.end());
    return orders;
}

std::vector<JetsonWish> wanted_on_jetson(const std::vector<Requirement>& requirements) {
    std::vector<JetsonWish> wishes;
    for (auto requirement : requirements) {
        const auto names = published_names(requirement.package);
        if (names.size() == 1) requirement.package = names.front();
        wishes.push_back({requirement, !newest_known(names.front(), {}).empty()});
    }
    return wishes;
}

// What is named first stands for the set.
std::string headline_of(const PackageSet& set) {
    const auto named =
        std::ranges::find_if(set.members, [](const Member& member) { return member.wish.is_named; });
    if (named != set.members.end()) return fmt::format("{} {}", named->package(), named->version());
    return label_of(set.build->framework) + " " + set.build->version.str();
}

// What the user would gain by letting go of the installed framework, or of the driver.
std::string what_holds_it_back(const Order& order, const PackageSet& set, const Target& target) {
    Order unkept = order;
    unkept.kept = nullptr;
    const auto newer = [&](const Target& other) {
        const auto found = best_set(unkept, other);
        return found && headline_of(*found) != headline_of(set) ? headline_of(*found) : "";
    };
    if (set.build != nullptr && set.build == order.kept && !order.names_framework && !newer(target).empty()) {
        return fmt::format("This keeps the installed {}; name {} as well to get {}.",
                           label_of(set.build->framework), id_of(set.build->framework).view(), newer(target));
    }
    Target any_driver = target;
    any_driver.ceiling.reset();
    const auto unbound = newer(any_driver);
    if (unbound.empty()) return {};
    const auto driver =
        first_driver_where(target, [&](const Target& other) { return newer(other) == unbound; });
    return driver ? fmt::format("With driver {} or later, it would be {}.", *driver, unbound) : "";
}

Fix fix_for(const Order& order, PackageSet set, const Target& target, const Setup& setup) {
    set.unjudged = order.unjudged;
    // A row of TensorFlow's stands for all its patches.
    if (order.framework == Framework::tensorflow && !order.framework_versions.empty())
        set.unjudged.push_back(packages_of(set, setup).front().package + order.framework_versions);
    set.is_complete = true;
    const bool is_new = !setup.facts.has("package.torch") && set.build != order.kept;
    Fix fix = install_in_place(set, setup, is_new ? Into::new_environment : Into::present_environment);
    const bool finds_libraries =
        set.build != nullptr || std::ranges::none_of(set.members, [](const Member& member) {
            return !member.release->cuda.text().empty() && member.release->extras.text().empty();
        });
    fix.note = sentences(
        {fix.note, unknowns(set, target), set.build != nullptr ? compile_warning(*set.build, target) : "",
         finds_libraries
             ? ""
             : "It does not find NVIDIA's libraries by itself: `cuwhy check` then prints the path to set.",
         what_holds_it_back(order, set, target)});
    return fix;
}

}  // namespace

Result<Prescription> prescribe_requested(const std::vector<Requirement>& requirements, const Setup& setup) {
    const auto target = target_of(setup);
    const auto jetpack = jetpack_of(setup);
    if (const auto misfit = jetpack ? board_against(*jetpack, setup) : ""; !misfit.empty())
        return Prescription{.obstacle = misfit};
    if (!target && jetpack) return prescribe_for_jetson(wanted_on_jetson(requirements), *jetpack, setup);
    if (!target) {
        return Error{
            "cuwhy's tables of packages cover only NVIDIA's GPUs: on x86-64, and on Arm under Linux "
            "or JetPack 4.4 and later"};
    }
    const auto orders = orders_for(requirements, setup);
    if (!orders) return orders.error();

    Prescription prescription;
    auto& warnings = prescription.warnings;
    if (target->gpus.empty()) warnings.emplace_back("no GPU was judged; name one with --gpu");
    if (!target->ceiling) warnings.emplace_back("no driver was judged; name one with --driver");
    if (const auto& unjudged = orders->front().unjudged; !unjudged.empty())
        warnings.push_back("not in cuwhy's tables, and left to the installer: " + join(unjudged, " "));
    if (auto slip = misspelt_name(requirements); !slip.empty()) warnings.push_back(std::move(slip));
    if (setup.platform.arm()) prescription.obstacle = not_made_for_arm(orders->front());
    if (!prescription.obstacle.empty()) return prescription;
    for (const auto& order : *orders) {
        const auto set = best_set(order, *target);
        if (!set) continue;
        for (const auto& member : set->members) {
            if (member.wish.is_named && !compat::has_known_code(*member.release))
                warnings.push_back(fmt::format("of {} {}, cuwhy knows the pins but not the kernels",
                                               member.package(), member.version()));
        }
        prescription.fix = made_ready({fix_for(order, *set, *target, setup)}, setup).front();
        return prescription;
    }
    prescription.obstacle = what_must_change(*orders, *target);
    return prescription;
}

}  // namespace cuwhy::advise
