// Another build of the framework, or what stands in the way of one.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "advise/applies.hpp"
#include "advise/needs.hpp"
#include "advise/prescribe/caveats.hpp"
#include "advise/prescribe/installing.hpp"
#include "advise/prescribe/prescribers.hpp"
#include "advise/terminal.hpp"
#include "names/cues.hpp"
#include "setup/arm.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

constexpr int kCommonCuda = 12;

// The user's framework on the user's machine.
struct Need {
    const Setup& setup;
    Installed installed;
    Target target;
};

std::optional<Need> need_of(const Setup& setup) {
    const auto installed = installed_framework(setup);
    const auto target = target_of(setup);
    if (!installed || !target) return std::nullopt;
    return Need{setup, *installed, *target};
}

PackageSet set_of(const Need& need, const Build& build, const Target& target) {
    return set_around(&build, need.installed.beside, target).value_or(PackageSet{&build});
}

// Those that the set does not take care of.
std::string extensions_to_rebuild(const PackageSet& set, const Setup& setup) {
    if (!setup.measured.has("package.torch")) return "Compiled extensions must be rebuilt.";
    std::set<std::string> names;
    for (const Fact* package : all_facts(setup, "compiled_for_torch")) {
        if (!is_a_companion(package->value) && set.find(package->value) == nullptr &&
            set.find(package->subject) == nullptr)
            names.insert(package->value);
    }
    if (names.empty()) return {};
    return fmt::format(
        "Also compiled against PyTorch: {}. Run `cuwhy check` afterwards to see what must be rebuilt.",
        join({names.begin(), names.end()}, ", "));
}

Fix replacement(const Need& need, const Build& build) {
    const auto set = set_of(need, build, need.target);
    Fix fix = install_in_place(set, need.setup);
    const bool same_release = need.installed.version && build.version.within(*need.installed.version);
    if (same_release) {
        fix.title = replace_all(fix.title, build.label(),
                                fmt::format("the CUDA {} build of the same {} {}", build.cuda_name(),
                                            label_of(build.framework), build.version.str()));
    }
    if (installed_build(need.installed) == &build && cudnn_to_stay_below(build, need.setup)) {
        fix.title = "keep " + label_of(build.framework) + ", and install the last cuDNN that has code for " +
                    gpu_list(need.target);
    }
    const bool breaks_extensions = build.framework == Framework::torch && !same_release;
    fix.note = sentences(
        {fix.note, unknowns(set, need.target), compile_warning(build, need.target),
         removals(need.installed, build), breaks_extensions ? extensions_to_rebuild(set, need.setup) : "",
         need.installed.version ? ""
                                : "The input does not show the installed release. If other packages pin it, "
                                  "add the output of `pip list`, and cuwhy keeps it where it can."});
    return fix;
}

// Whether the nearest build is older only because the tables end there.
bool is_beyond_tables(const Need& need, const Build& nearest) {
    const auto& [framework, version] = std::tie(need.installed.framework, need.installed.version);
    return version && version->size() >= nearest.version.size() && *version > nearest.version &&
           !version->within(nearest.version) &&
           nearest.version == catalog(framework, need.target.cpu).back().version;
}

Fix same_release_like(const Need& need, const Build& last_known) {
    Build build = last_known;
    build.version = *need.installed.version;
    Fix fix = replacement(need, build);
    fix.note = sentences(
        {fmt::format(
             "{} is newer than cuwhy's tables, and is taken to be built like the last release in them.",
             build.version.str()),
         fix.note});
    return fix;
}

Fix with_other_python(const Need& need, const Build& build) {
    const Terminal terminal(need.setup);
    Target any_python = need.target;
    any_python.python.reset();
    const auto set = set_of(need, build, any_python);
    Build for_all = build;
    for_all.pythons = set.pythons();
    const auto python = python_for(for_all, need.target).str();
    const auto name = "py" + python;
    const auto inside = name + (need.target.windows ? "\\Scripts\\python" : "/bin/python");

    auto create = (need.target.windows ? "py -" : "python") + python + " -m venv " + name;
    auto install = inside + " -m pip install";
    if (need.setup.platform.conda()) {
        create = "conda create -n " + name + " python=" + python + " pip";
        install = "conda run -n " + name + " python -m pip install";
    } else if (need.setup.platform.installer == Platform::Installer::uv) {
        create = "uv venv --python " + python + " " + name;
        install = "uv pip install --python " + inside;
    }
    Fix fix = install_with(install, set, need.setup, Into::new_environment);
    fix.title =
        fmt::format("no fitting build exists for Python {}: make an environment with Python {} and {}",
                    need.target.python->first(2).str(), python, label_of(set, fix.install));
    fix.command = terminal.then(create, fix.command);
    fix.note = sentences({"Activate it, and install the project's other packages there.", fix.note,
                          unknowns(set, need.target), removals(need.installed, build)});
    fix.install.push_back({"python", python, {}});
    return fix;
}

Fix with_other_driver(const Need& need, const Build& build) {
    const auto os = need.setup.platform.driver_numbering();
    const auto branch =
        need.target.gpus.empty() ? std::nullopt : compat::last_driver_branch(need.target.gpus.front());
    const auto lowest = oldest_driver(build.cuda, need.target, os);
    const auto driver =
        branch ? fmt::format("driver branch {}, the last for {}", *branch, need.target.gpus.front().sm())
               : fmt::format("driver {} or later", lowest.part(0));
    Target after = need.target;
    after.ceiling.reset();
    const bool python_too = !runs_on(build, after);
    const bool keeps_build = installed_build(need.installed) == &build && !python_too;
    Installed alone = need.installed;
    alone.beside = {};
    const auto held =
        nearest_build(alone, need.target) != nullptr ? " that the installed packages accept" : "";
    return {.title = fmt::format("no {} build{} fits this driver: install {}", label_of(build.framework),
                                 held, driver),
            .note = keeps_build
                        ? "The installed build then runs."
                        : fmt::format("Then {} runs{}; cuwhy prints its command once the driver is in place.",
                                      build.label(),
                                      python_too ? ", with Python " + python_for(build, after).str() : ""),
            .changes_driver = true};
}

Fix without_any_build(const Need& need) {
    if (catalog(need.installed.framework, need.target.cpu).empty())
        return {.title = lacks_cuda_on_arm(need.installed.framework)};
    const auto framework = label_of(need.installed.framework);
    const auto fits = [&](const Target& target) { return nearest_build(need.installed, target) != nullptr; };
    if (need.target.windows && fits(need.target.anywhere())) {
        return {.title = "no " + framework + " build for native Windows runs on this GPU: use WSL 2",
                .command = "wsl --install",
                .note = "Keep the Windows driver, and install the Linux build inside WSL.",
                .safety = Safety::review};
    }
    const auto fits_alone = [&](ComputeCapability gpu) {
        return fits({.gpus = {gpu}, .cpu = need.target.cpu});
    };
    if (std::all_of(need.target.gpus.begin(), need.target.gpus.end(), fits_alone)) {
        return {.title = "no " + framework + " build has code for " + gpu_list(need.target) +
                         " together: use one kind of GPU at a time",
                .note = "Select it with CUDA_VISIBLE_DEVICES, and ask cuwhy again with --gpu."};
    }
    return {.title = "no official " + framework + " build that cuwhy knows has code for " +
                     gpu_list(need.target) + (need.setup.platform.arm() ? " on Arm" : "") +
                     ": build it from source for that GPU, or use another"};
}

// The smallest change first: the packages, then Python, then the driver.
Fixes smallest_change(const Need& need) {
    if (const Build* build = nearest_build(need.installed, need.target))
        return {is_beyond_tables(need, *build) ? same_release_like(need, *build) : replacement(need, *build)};
    Target any_python = need.target;
    any_python.python.reset();
    if (const Build* build = nearest_build(need.installed, any_python))
        return {with_other_python(need, *build)};
    if (need.target.jetson) return {};
    for (Target any_driver : {need.target, any_python}) {
        any_driver.ceiling.reset();
        if (const Build* build = nearest_build(need.installed, any_driver))
            return {with_other_driver(need, *build)};
    }
    return {};
}

// Keeps each package beside the framework, and each pin, that some change can satisfy with those before it.
// Returns a sentence for each of the others.
std::vector<std::string> give_up_the_impossible(Need& need) {
    const Wishes all = std::exchange(need.installed.beside, {.torch = need.installed.beside.torch});
    auto& kept = need.installed.beside;
    const Target anywhere{.gpus = need.target.gpus, .windows = need.target.windows, .cpu = need.target.cpu};
    std::vector<std::string> given_up;
    for (const auto& wish : all.packages) {
        kept.packages.push_back(wish);
        if (nearest_build(need.installed, anywhere) != nullptr) continue;
        kept.packages.pop_back();
        given_up.push_back("No release of " + wish.package +
                           " that cuwhy knows goes with it on this machine.");
    }
    for (const auto& hold : all.holds) {
        kept.holds.push_back(hold);
        if (nearest_build(need.installed, anywhere) != nullptr) continue;
        kept.holds.pop_back();
        given_up.push_back(
            fmt::format("{} requires {}, which nothing that runs here meets: upgrade or remove {}.", hold.by,
                        hold.str(), hold.by));
    }
    return given_up;
}

Fixes fitting_build(Need need) {
    if (auto fixes = smallest_change(need); !fixes.empty()) return fixes;
    const auto given_up = give_up_the_impossible(need);
    auto fixes = smallest_change(need);
    if (fixes.empty()) return {without_any_build(need)};
    fixes.front().note = sentences({sentences(given_up), fixes.front().note});
    return fixes;
}

// If the installed build fits only by compatibility, then that is what failed, and `exact` rules it out.
Fixes better_build(Need need, bool Target::* exact) {
    const Build* own = installed_build(need.installed);
    const auto own_runs = [&] {
        return own != nullptr && runs_on(*own, need.target) && driver_serves_gpus(need.target);
    };
    if (!own_runs()) return fitting_build(need);
    need.target.*exact = true;
    if (!own_runs()) return fitting_build(need);
    // The official build would do, so the user's is another one, or has another cuDNN, or is not at fault.
    const auto archs = compat::KernelSet::parse(need.setup.facts.value("torch.archs"));
    const auto cudnn = need.setup.facts.version("cudnn.version");
    const auto lacks = [&](ComputeCapability gpu) {
        return (!archs.empty() && !compat::runs(archs.fit(gpu))) ||
               (cudnn && compat::cudnn_fit(*cudnn, gpu) == compat::Fit::gpu_too_old);
    };
    return std::any_of(need.target.gpus.begin(), need.target.gpus.end(), lacks) ? fitting_build(need)
                                                                                : Fixes{};
}

// One of PyTorch's own builds, but for x86-64 alone, or without code for this Jetson.
bool is_unfit_for_arm(const Need& need) {
    if (need.target.cpu != compat::Cpu::aarch64 || !is_official_torch(need.setup.facts)) return false;
    const Build* own = installed_build(need.installed);
    return own != nullptr ? !runs_on(*own, need.target.anywhere()) : is_torch_only_pinned(need.setup.facts);
}

// Of PyTorch's default flavours, the last that asks no more than a CUDA 12 driver.
std::string most_portable_flavour() {
    std::string_view flavour;
    for (const auto& build : catalog(Framework::torch, compat::Cpu::x86_64)) {
        if (build.is_default && build.cuda.part(0) == kCommonCuda) flavour = build.flavour;
    }
    return std::string(flavour);
}

}  // namespace

Fixes build_for_gpu(const Setup& setup) {
    auto need = need_of(setup);
    if (!need || need->target.gpus.empty()) return {};
    // An unknown release that lacks a current GPU is an old one, so the first that has the GPU is the
    // nearest.
    const bool is_current = !needed("needed.last_cuda", setup);
    if (is_current && !need->installed.version && need->installed.framework == Framework::torch) {
        need->installed.latest_possible = catalog(Framework::torch, need->target.cpu).front().version;
        need->target.exact_gpu = true;
    }
    return better_build(*need, &Target::exact_gpu);
}

Fixes build_for_driver(const Setup& setup) {
    const auto need = need_of(setup);
    // Another build of the framework replaces its companions, but no other package.
    const bool is_anothers = !setup.package.empty() && !is_a_companion(setup.package);
    if (!need || !need->target.ceiling || is_anothers) return {};
    auto fixes = better_build(*need, &Target::exact_driver);
    // With no build for this driver, the cause's own fix names the driver that the installed one needs.
    const bool has_build = !fixes.empty() && !fixes.front().install.empty();
    return has_build || !needed("needed.driver", setup) || !driver_serves_gpus(need->target) ? fixes
                                                                                             : Fixes{};
}

Fixes cuda_build(const Setup& setup) {
    auto need = need_of(setup);
    if (!need) return {};
    // With CUDA in the framework, it is some other package that lacks it, unless Arm has no such build.
    if (need->installed.cuda_is_known && need->installed.framework == Framework::torch &&
        !is_unfit_for_arm(*need))
        return {};
    // With neither release nor driver known, ask little of the driver and of Python.
    if (!need->installed.version && !need->target.ceiling) {
        for (const auto& build : catalog(need->installed.framework, need->target.cpu)) {
            if (build.is_default && build.cuda.part(0) == kCommonCuda && runs_on(build, need->target))
                need->installed.latest_possible = build.version;
        }
    }
    auto fixes = fitting_build(*need);
    if (need->target.windows && need->installed.framework == Framework::tensorflow &&
        !fixes.front().install.empty()) {
        fixes.push_back({.title = "keep the release, and run it under WSL 2 with tensorflow[and-cuda]"});
    }
    return fixes;
}

Fixes next_release(const Setup& setup) {
    const auto need = need_of(setup);
    if (!need || !need->installed.version) return {};
    const auto own = *need->installed.version;
    const auto is_later = [&](const Build& build) {
        return build.version > own && !build.version.within(own);
    };
    const Build* build = nearest_build(need->installed, need->target, is_later);
    return build != nullptr ? Fixes{replacement(*need, *build)} : Fixes{};
}

Fixes matching_companions(const Setup& setup) {
    const auto installed = installed_framework(setup);
    const std::string hints = !setup.package.empty()
                                  ? setup.package
                                  : setup.culprit.raised_by.str() + " " +
                                        std::string(setup.facts.value("symbol.user")) + " " +
                                        std::string(setup.facts.value("extension.package"));
    Installed likely = installed.value_or(Installed{});
    likely.cuda_is_known = likely.cuda.has_value();
    const Build* build =
        likely.framework == Framework::torch && target_of(setup) ? installed_build(likely) : nullptr;
    if (build == nullptr) {
        const bool at_its_import =
            std::ranges::count(setup.cues_at_the_call, CueId("imports-a-companion")) > 0;
        if (!contains(hints, "torchvision") && !contains(hints, "torchaudio") && !at_its_import) return {};
        // NVIDIA's own PyTorch for a Jetson comes without companions, which have to be built for it.
        if (setup.platform.jetson && !target_of(setup))
            return contains(setup.facts.value("torch.version"), "a0+") ? Fixes{} : jetpack_build(setup);
        if (!has(knowledge::Need::nvidia, setup)) return {};
        const Terminal terminal(setup);
        const auto tag = needed("needed.cuda_tag", setup);
        const std::string packages = " torch torchvision torchaudio";
        return {
            {.title = "remove torch, torchvision and torchaudio, and install them again in one command, "
                      "from one index",
             .command = terminal.then(
                 terminal.pip_uninstall() + packages,
                 terminal.pip_install() + packages + " --index-url " + terminal.torch_index() +
                     tag.value_or(setup.platform.spark || setup.platform.jetson ? "cu130"
                                                                                : most_portable_flavour())),
             .note = setup.facts.has("package.torch")
                         ? ""
                         : "Given `pip list`, cuwhy names the versions that keep your PyTorch.",
             .safety = Safety::review}};
    }

    Fix fix = install_in_place(PackageSet{build}, setup);
    const auto is_at_fault = [&](const Install& wanted) {
        const auto own = setup.facts.version(FactName::of("package.", wanted.package));
        const bool differs =
            own && own != Version::parse(wanted.version) && setup.symptom.empty() && trim(hints).empty();
        return differs || contains(hints, wanted.package);
    };
    if (std::none_of(fix.install.begin() + 1, fix.install.end(), is_at_fault)) return {};
    std::vector<std::string> names;
    for (std::size_t i = 1; i < fix.install.size(); ++i)
        names.push_back(fix.install[i].package + " " + fix.install[i].version);
    fix.title = "install " + join(names, " and ") + ", made for " + build->label();
    return {fix};
}

Fixes other_release(const Setup& setup) {
    const auto target = target_of(setup);
    const auto source = compat::cuda_source(setup.package);
    const auto version = setup.facts.value(FactName::of("package.", setup.package));
    if (!target || !source || source == compat::CudaSource::compiled || is_a_companion(setup.package) ||
        compat::find_release(setup.package, version, target->cpu) == nullptr)
        return {};
    const auto need = need_of(setup);
    const bool is_beside_torch =
        need && std::ranges::count(need->installed.beside.packages, setup.package, &Wish::package) > 0;
    const Build* own = is_beside_torch ? installed_build(need->installed) : nullptr;
    if (own == nullptr && source != compat::CudaSource::own) return {};
    const auto set = set_around(
        own, own != nullptr ? need->installed.beside : Wishes{{{{setup.package}, std::string(version)}}},
        *target);
    if (!set) {
        // No release of it is made for this PyTorch, so PyTorch has to go back.
        const Build* build = own != nullptr ? nearest_build(need->installed, *target) : nullptr;
        return build != nullptr ? Fixes{replacement(*need, *build)} : Fixes{};
    }
    const Member& member = *set->find(setup.package);
    if (!member.moves()) return {};
    Fix fix = install_in_place(*set, setup);
    fix.title =
        fmt::format("install {} {}, the nearest release that fits {}", setup.package, member.version(),
                    own != nullptr ? own->label() + " and this machine" : "this machine");
    if (const auto cudnn = member.release->cudnn.text(); !cudnn.empty() && own == nullptr)
        fix.note = sentences(
            {fix.note,
             fmt::format("It needs cuDNN {} on the search path; `cuwhy check` then says whether it is.",
                         cudnn)});
    return {fix};
}

Fixes framework_libraries(const Setup& setup) {
    const auto need = need_of(setup);
    if (!need || need->installed.framework == Framework::torch) return {};
    const auto own = need->installed.version;
    const Build* build = nearest_build(need->installed, need->target);
    if (build == nullptr || !own || !build->version.within(*own)) return {};
    Fix fix = install_in_place(PackageSet{build}, setup);
    fix.title =
        fmt::format("install the libraries of {} {}: CUDA {} and cuDNN {}", label_of(build->framework),
                    build->version.str(), build->cuda_name(), build->cudnn.str());
    // An old TensorFlow has no extra that brings them, so pip would do nothing.
    if (!brings_own_cuda(*build) && !setup.platform.conda()) return {{.title = fix.title, .note = fix.note}};
    return {fix};
}

}  // namespace cuwhy::advise
