// Rebuilding an extension or a binary for the GPUs at hand.
#include <fmt/core.h>

#include <algorithm>

#include "advise/needs.hpp"
#include "advise/prescribe/installing.hpp"
#include "advise/prescribe/prescribers.hpp"
#include "advise/terminal.hpp"
#include "compat/traits.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

// Only the table's packages are fetched by name: any other name may be a stranger's on PyPI.
std::string_view published_package(const Setup& setup) {
    const auto named = replace_all(setup.facts.value("extension.package"), "_", "-");
    const auto file = replace_all(setup.facts.value("symbol.user"), "_", "-");
    for (const auto& row : knowledge::source_packages_table()) {
        const auto package = row.name.raw;
        const bool is_at_fault =
            setup.culprit.raised_by.view() == package || contains(file, "/" + std::string(package));
        if (named.empty() ? is_at_fault : named == package) return package;
    }
    return {};
}

// A GPU that the framework's CUDA does not know still runs the code of an earlier one of its generation.
std::vector<ComputeCapability> compile_targets(const Setup& setup) {
    auto gpus = architectures_to_build(setup);
    const auto cuda = setup.facts.version("torch.cuda");
    for (auto& gpu : gpus) {
        if (!cuda || compat::cuda_fit(*cuda, gpu) != compat::Fit::gpu_too_new) continue;
        const ComputeCapability earlier{
            gpu.major, gpu.number() == 89 && compat::has_trait("cuda-knows-sm86", *cuda) ? 6 : 0};
        if (compat::cuda_fit(*cuda, earlier) == compat::Fit::native) gpu = earlier;
    }
    gpus.erase(std::unique(gpus.begin(), gpus.end()), gpus.end());
    return gpus;
}

std::string nvcc_needed(const Setup& setup, const std::vector<ComputeCapability>& gpus) {
    if (const auto cuda = setup.facts.version("torch.cuda"))
        return "It needs the nvcc of CUDA " + cuda->first(2).str() + ", like PyTorch.";
    if (gpus.empty()) return {};
    const auto toolkit = setup.facts.version("toolkit.version");
    const auto first = needed("needed.first_cuda", setup);
    const auto last = needed("needed.last_cuda", setup);
    const auto knows = [&](ComputeCapability gpu) {
        return toolkit && compat::cuda_fit(*toolkit, gpu) == compat::Fit::native;
    };
    if (!first || std::all_of(gpus.begin(), gpus.end(), knows)) return {};
    return "It needs the nvcc of CUDA " + *first + (last ? " to " + *last : " or later") +
           (toolkit ? "; this one is " + toolkit->str() : "") + ".";
}

std::string name_of_extension(const Setup& setup) {
    const Culprit& culprit = setup.culprit;
    if (knowledge::is_kind(culprit.raised_by, knowledge::ProgramKind::extension))
        return std::string(knowledge::program_of(culprit.raised_by).label);
    if (setup.facts.has("extension.package")) return std::string(setup.facts.value("extension.package"));
    return culprit.unknown_package.empty() ? "the extension" : culprit.unknown_package;
}

Fix python_rebuild(const Setup& setup, const std::vector<ComputeCapability>& gpus) {
    const Terminal terminal(setup);
    const std::string package(published_package(setup));
    auto command = fmt::format("{} {} --no-deps --no-build-isolation {}", terminal.pip_reinstall(),
                               terminal.no_cache_flag(),
                               package.empty() ? "." : "--no-binary " + package + " " + package);
    if (const auto version = setup.facts.value(FactName::of("package.", package));
        Version::parse(version) && terminal.quote(version) == version) {
        command += "==" + std::string(version.substr(0, version.find('+')));
    }
    if (package == "flash-attn") {
        // It has its own variable, which takes generations, and it would fetch a ready-made wheel.
        auto generations = gpus;
        for (auto& gpu : generations) gpu.minor = 0;
        if (!gpus.empty())
            command = terminal.with("FLASH_ATTN_CUDA_ARCHS", listed_as(generations, "{0}", ";"), command);
        command = terminal.with("FLASH_ATTENTION_FORCE_BUILD", "TRUE", command);
    } else {
        if (!gpus.empty())
            command = terminal.with("TORCH_CUDA_ARCH_LIST", listed_as(gpus, "{1}", ";"), command);
        command = terminal.with("FORCE_CUDA", "1", command);
    }
    const auto name = package.empty() ? name_of_extension(setup) : package;
    return {.title = "rebuild " + name + (gpus.empty() ? "" : " for " + listed_as(gpus, "sm_{0}", " and ")) +
                     " against the installed PyTorch",
            .command = command,
            .note = sentences(
                {package.empty() ? "Run it in its source folder, after removing the build folder there." : "",
                 nvcc_needed(setup, gpus)}),
            .safety = Safety::review};
}

}  // namespace

Fixes extension_rebuild(const Setup& setup) {
    const auto gpus = compile_targets(setup);
    const auto installed = installed_framework(setup);
    if ((installed && installed->framework == Framework::torch) || !published_package(setup).empty()) {
        return {python_rebuild(setup, gpus)};
    }
    if (gpus.empty()) return {};
    const Terminal terminal(setup);
    const auto gencode = listed_as(gpus, "-gencode arch=compute_{0},code=sm_{0}", " ");
    const auto names = listed_as(gpus, "sm_{0}", " and ");
    if (setup.stack.framework == "caffe") {
        return {{.title = "rebuild Caffe for " + names,
                 .command = terminal.then("make clean", "make CUDA_ARCH=" + terminal.quote(gencode)),
                 .note = sentences({"To make it last, put those flags in CUDA_ARCH in Makefile.config.",
                                    nvcc_needed(setup, gpus)}),
                 .safety = Safety::review}};
    }
    return {{.title = "rebuild it for " + names,
             .command = terminal.then("cmake -B build " + terminal.quote("-DCMAKE_CUDA_ARCHITECTURES=" +
                                                                         listed_as(gpus, "{0}", ";")),
                                      "cmake --build build"),
             .note = sentences({"With plain nvcc, pass " + gencode +
                                    "; for a PyTorch extension, set TORCH_CUDA_ARCH_LIST to " +
                                    listed_as(gpus, "{1}", ";") + ".",
                                nvcc_needed(setup, gpus)}),
             .safety = Safety::review}};
}

}  // namespace cuwhy::advise
