#include "advise/prescribe/caveats.hpp"

#include <fmt/core.h>

#include "advise/needs.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {

std::string gpu_list(const Target& target) {
    return listed_as(target.gpus, "sm_{0}", " and ");
}

Version oldest_driver(const Version& cuda, const Target& target, compat::Os os) {
    auto lowest = compat::oldest_driver_for(cuda, os).value_or(Version{});
    for (const auto gpu : target.gpus) {
        const auto* first = compat::first_cuda_for(gpu);
        if (first == nullptr) continue;
        lowest = std::max(lowest, compat::release_driver(*first, os).value_or(Version{}));
    }
    return lowest;
}

std::string unknowns(const PackageSet& set, const Target& target) {
    const auto os = target.windows ? compat::Os::windows : compat::Os::posix;
    auto cuda = set.build != nullptr ? set.build->cuda : Version{};
    Version glibc;
    for (const auto& member : set.members) {
        if (set.build == nullptr)
            cuda = std::max(cuda, Version::parse(member.release->cuda.text()).value_or(cuda));
        if (member.moves())
            glibc = std::max(glibc, Version::parse(member.release->glibc.text()).value_or(glibc));
    }
    std::vector<std::string> needs;
    if (const auto driver = oldest_driver(cuda, target, os); driver.size() > 0 && !target.ceiling)
        needs.push_back(fmt::format("driver {} or later", driver.part(0)));
    if (const auto pythons = set.pythons(); !target.python)
        needs.push_back("Python " + pythons.front().str() + " to " + pythons.back().str());
    if (target.gpus.empty() && set.build != nullptr) {
        needs.push_back("a GPU from " + set.build->kernels.sass.front().capability.sm() + " to " +
                        set.build->kernels.sass.back().capability.sm());
    }
    // PyTorch itself asks for 2.28, which every system in use has.
    if (glibc > Version{2, 28} && !target.windows && !target.glibc)
        needs.push_back("glibc " + glibc.str() + " or later");
    return needs.empty() ? "" : "It needs " + join(needs, ", and ") + ".";
}

std::string compile_warning(const Build& build, const Target& target) {
    if (target.gpus.empty() || target.gpus.back() <= build.newest_gpu) return {};
    return "Its CUDA predates " + target.gpus.back().sm() +
           ", so kernels that are compiled at run time can still fail.";
}

std::string lacks_cuda_on_arm(Framework framework) {
    return "PyPI's " + label_of(framework) +
           " for Arm has no CUDA: use NVIDIA's container image of it, or build it from source";
}

}  // namespace cuwhy::advise
