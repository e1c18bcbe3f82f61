// Environments that can compile CUDA code for the framework.
#include <fmt/core.h>

#include "advise/prescribe/installing.hpp"
#include "advise/prescribe/prescribers.hpp"
#include "advise/terminal.hpp"
#include "compat/cuda.hpp"
#include "compat/traits.hpp"
#include "names/signatures.hpp"

namespace cuwhy::advise {
namespace {

std::string_view newest_gcc(const Version& cuda) {
    const auto* release = compat::cuda_release(cuda);
    return release != nullptr ? release->max_gcc.text() : std::string_view{};
}

bool has_conda_toolchain(const Build& build) {
    return !conda_toolkit(build.cuda).empty() && !newest_gcc(build.cuda).empty();
}

// conda, whatever made the old one: it alone installs Python, nvcc and GCC without root.
Fix environment_fix(const Build& build, const Target& target, const Setup& setup) {
    const Terminal terminal(setup);
    const auto python = python_for(build, target).str();
    const std::string gcc(newest_gcc(build.cuda));
    const auto name = "torch" + build.version.first(2).str();
    Target inside = target;
    inside.python = Version::parse(python);
    Fix fix = install_with("conda run -n " + name + " python -m pip install", set_for(build, setup, inside),
                           setup, Into::new_environment);
    fix.title = fmt::format("Python {}, PyTorch {}, nvcc {}{}", python, build.version.str(), build.cuda.str(),
                            target.windows ? "" : " and GCC " + gcc);
    fix.command =
        terminal.then(fmt::format("conda create -n {} {} python={} pip{}", name, conda_toolkit(build.cuda),
                                  python, target.windows ? "" : " gxx_linux-64=" + gcc),
                      fix.command);
    fix.note = target.windows ? "Activate it, and build in Visual Studio's x64 Native Tools prompt."
                              : "Activate it, and build the extensions there.";
    fix.install.push_back({"python", python, {}});
    fix.install.push_back({"cuda-toolkit", build.cuda.str(), build.cuda.str()});
    if (!target.windows) fix.install.push_back({"gcc", gcc, {}});
    return fix;
}

}  // namespace

Fixes whole_environment(const Setup& setup) {
    const auto installed = installed_framework(setup);
    const auto target = target_of(setup);
    if (!installed || installed->framework != Framework::torch || !installed->version || !target ||
        target->gpus.empty())
        return {};
    // nvcc has to know the GPU, and the new environment brings its own Python.
    Target wanted = *target;
    wanted.python.reset();
    const Build* nearest = nearest_build(*installed, wanted);
    if (nearest == nullptr || nearest->version.first(2) <= installed->version->first(2)) return {};
    wanted.exact_gpu = true;
    const Build* build = nearest_build(*installed, wanted, has_conda_toolchain);
    if (build == nullptr) return {};
    Fix fix = environment_fix(*build, *target, setup);
    fix.title = "if the project compiles CUDA code, make a whole environment: " + fix.title;
    const bool loses_textures = installed->cuda &&
                                compat::has_trait("cuda-has-texture-references", *installed->cuda) &&
                                !compat::has_trait("cuda-has-texture-references", build->cuda);
    fix.note = sentences({fix.note, removals(*installed, *build),
                          loses_textures ? "CUDA 12 removes texture references." : ""});
    return {fix};
}

Fixes period_environment(const Setup& setup) {
    const auto target = target_of(setup);
    if (!target || setup.symptom != "torch-removed-th-header") return {};
    Target wanted = *target;
    wanted.python.reset();
    wanted.exact_gpu = true;
    const auto still_has_thc = [](const Build& build) {
        return compat::has_trait("torch-has-thc", build.version) && has_conda_toolchain(build);
    };
    const Build* build = nearest_build({}, wanted, still_has_thc);
    if (build == nullptr) return {};
    Fix fix = environment_fix(*build, *target, setup);
    fix.title = "build it unchanged with the last PyTorch that has THC: " + fix.title;
    if (target->gpus.empty())
        fix.note += " It serves GPUs up to " + build->kernels.sass.back().capability.sm() + ".";
    return {fix};
}

}  // namespace cuwhy::advise
