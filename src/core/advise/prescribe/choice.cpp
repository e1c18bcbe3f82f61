#include "advise/prescribe/choice.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "advise/prescribe/sets.hpp"
#include "setup/arm.hpp"

namespace cuwhy::advise {
namespace {

constexpr int kSparksCuda = 13;

bool has_code_for(const Build& build, ComputeCapability gpu, bool exact) {
    const bool same_generation =
        !exact && gpu.major == build.newest_gpu.major && compat::is_served_by_its_generation(gpu);
    // One that came after GPUs with higher numbers, as the B300 did, fails in all that is compiled at run
    // time.
    const bool came_late = gpu <= build.newest_gpu;
    if ((exact || came_late) && compat::cuda_fit(build.cuda, gpu) == compat::Fit::gpu_too_new) return false;
    return build.oldest_gpu <= gpu && (gpu <= build.newest_gpu || same_generation) &&
           build.kernels.fit(gpu, build.cuda) == compat::Fit::native;
}

bool has_python(const Build& build, const Target& target) {
    if (!target.python || target.python->size() < 2) return true;
    const auto python = target.python->first(2);
    if (target.windows && python < Version{3, 5}) return false;
    return std::find(build.pythons.begin(), build.pythons.end(), python) != build.pythons.end();
}

// How many releases away it is. Of two as near, the upgrade wins.
std::ptrdiff_t release_distance(const std::vector<Version>& releases, const Version& from,
                                const Version& to) {
    if (to.within(from)) return 0;
    const auto place = std::lower_bound(releases.begin(), releases.end(), to);
    if (to > from) return 2 * (place - std::upper_bound(releases.begin(), releases.end(), from)) + 1;
    return 2 * (std::lower_bound(releases.begin(), releases.end(), from) - place);
}

std::optional<Target> as_jetson(Target target, const Setup& setup) {
    const auto jetpack = jetpack_of(setup);
    if (!jetpack || !compat::takes_servers_wheels(*jetpack->release)) return std::nullopt;
    target.jetson = true;
    target.windows = false;
    target.driver.reset();
    target.ceiling = Version::parse(jetpack->release->cuda.text());
    target.own_cuda = target.ceiling->part(0);
    if (target.gpus.empty()) target.gpus = compat::gpus_of(*jetpack->release);
    return target;
}

}  // namespace

std::optional<Target> target_of(const Setup& setup) {
    Target target{setup.capabilities(), setup.driver.ceiling, setup.facts.version("python.version"),
                  setup.platform.windows(), setup.facts.version("driver.version")};
    target.glibc = setup.facts.version("host.glibc");
    target.driver_is_fixed = setup.driver.fixed;
    const Platform& platform = setup.platform;
    target.cpu = platform.jetson ? compat::Cpu::aarch64 : platform.cpu();
    if (platform.spark) target.own_cuda = kSparksCuda;
    if (platform.jetson) return as_jetson(std::move(target), setup);
    const bool is_covered =
        platform.arm() ? !platform.windows() : platform.processor.empty() || platform.processor == "x86_64";
    if (!is_covered || platform.system == Platform::System::macos || platform.amd) return std::nullopt;
    return target;
}

std::optional<Version> usable_ceiling(const Target& target) {
    if (target.ceiling || target.gpus.empty()) return target.ceiling;
    const auto branch = compat::last_driver_branch(target.gpus.front());
    return branch ? compat::cuda_ceiling({*branch}, compat::Os::posix) : std::nullopt;
}

bool driver_serves_gpus(const Target& target) {
    return !target.ceiling || std::all_of(target.gpus.begin(), target.gpus.end(), [&](ComputeCapability gpu) {
        const auto* first = compat::first_cuda_for(gpu);
        const auto branch = compat::last_driver_branch(gpu);
        const auto last = branch ? compat::cuda_ceiling({*branch}, compat::Os::posix) : std::nullopt;
        return (first == nullptr || *Version::parse(first->cuda.text()) <= *target.ceiling) &&
               (!last ||
                (target.driver ? !compat::has_dropped(*target.driver, gpu) : *target.ceiling <= *last));
    });
}

bool runs_on(const Build& build, const Target& target) {
    if ((target.windows && !build.on_windows) || !has_python(build, target)) return false;
    const auto ceiling = usable_ceiling(target);
    const auto driver = ceiling ? compat::driver_fit(*ceiling, build.cuda) : compat::DriverFit::full;
    if (driver == compat::DriverFit::too_old || (target.exact_driver && driver != compat::DriverFit::full))
        return false;
    // Nothing shows that a Jetson's driver serves a later minor version. JAX names only the major one.
    if (target.jetson && driver != compat::DriverFit::full && build.framework != Framework::jax) return false;
    return std::all_of(target.gpus.begin(), target.gpus.end(),
                       [&](ComputeCapability gpu) { return has_code_for(build, gpu, target.exact_gpu); });
}

const Build* nearest_build(const Installed& installed, const Target& target, const BuildFilter& allowed) {
    const auto& builds = catalog(installed.framework, target.cpu);
    if (builds.empty() || !driver_serves_gpus(target)) return nullptr;
    std::vector<Version> releases;
    for (const auto& build : builds) {
        if (releases.empty() || releases.back() != build.version) releases.push_back(build.version);
    }
    const auto from = installed.version.value_or(installed.latest_possible.value_or(releases.back()));
    Target wanted = target;
    wanted.ceiling = usable_ceiling(target);
    Target for_gpu = wanted;
    Target for_driver = wanted;
    for_gpu.exact_gpu = for_driver.exact_driver = true;

    const auto rank = [&](const Build& build) {
        const int cuda = build.cuda.part(0) * 100 + build.cuda.part(1);
        // Extensions and the toolkit survive within a major version. With an unknown driver, ask little of
        // it.
        const bool other_major = installed.cuda && installed.cuda->part(0) != build.cuda.part(0);
        const bool other_cuda = installed.cuda_is_known && installed.cuda->first(2) != build.cuda;
        const bool modest = !target.ceiling && !target.gpus.empty();
        const bool is_foreign = target.own_cuda && target.own_cuda != build.cuda.part(0);
        return std::tuple(is_foreign, release_distance(releases, from, build.version),
                          !runs_on(build, for_gpu), !runs_on(build, for_driver), other_major, other_cuda,
                          !modest && !build.is_default, target.ceiling ? -cuda : cuda);
    };
    std::multimap<decltype(rank(Build{})), const Build*> ranked;
    for (const auto& build : builds) {
        if (runs_on(build, wanted) && (!allowed || allowed(build))) ranked.emplace(rank(build), &build);
    }
    for (const auto& [place, build] : ranked) {
        if (installed.beside.empty() || set_around(build, installed.beside, wanted)) return build;
    }
    return nullptr;
}

const Build* installed_build(const Installed& installed) {
    if (!installed.version || !installed.cuda_is_known) return nullptr;
    for (const auto& build : catalog(installed.framework, installed.cpu)) {
        const bool same_cuda =
            installed.framework == Framework::tensorflow || build.cuda.within(installed.cuda->first(2));
        if (build.version.within(*installed.version) && same_cuda) return &build;
    }
    return nullptr;
}

Version python_for(const Build& build, const Target& target) {
    // Old code does best on an old Python, but installers no longer offer those before 3.8.
    const auto wanted = std::max(target.python.value_or(Version{}).first(2), Version{3, 8});
    Target other = target;
    Version chosen = build.pythons.back();
    for (const auto& python : build.pythons) {
        other.python = python;
        if (!has_python(build, other)) continue;
        chosen = python;
        if (python >= wanted) break;
    }
    return chosen;
}

}  // namespace cuwhy::advise
