// CuPy and ONNX Runtime bring no CUDA of their own, and take what the environment or the system has.
#include <fmt/core.h>

#include <algorithm>

#include "compat/builds.hpp"
#include "inspect/files/summary.hpp"
#include "inspect/python/python.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

bool is_spare(const host::Host& host, const Attempt& attempt, const std::string& name) {
    return std::any_of(attempt.spare_folders.begin(), attempt.spare_folders.end(),
                       [&](const auto& folder) { return host.exists(folder + "/" + name); });
}

}  // namespace

void survey_cupy(Python& python) {
    // Of rivals, it is not known whose files are there, and they are a fault already.
    if (python.survey.facts().best("package.conflict", "cupy") != nullptr) return;
    for (const auto& package : python.packages) {
        const auto cuda =
            package.name.starts_with("cupy-cuda") ? compat::cuda_of_tag(package.name) : std::nullopt;
        if (!cuda || cuda->size() != 1) continue;
        // It compiles its kernels as it goes, and looks for the compiler beyond the loader's paths.
        const auto compiler =
            cuda->part(0) == 11 ? "libnvrtc.so.11.2" : fmt::format("libnvrtc.so.{}", cuda->part(0));
        const auto attempt = python.attempt("CuPy's use of the GPU", Confidence::likely);
        Process process = python.started;
        const auto problems = process.open(compiler, 0, Process::Scope::unchecked).problems;
        python.survey.note("extension.package", package.name, {}, attempt.subject);
        note_load(process, attempt,
                  is_spare(python.survey.host, attempt, compiler) ? LoadProblems() : decisive(problems));
        python.survey.note("extension.package", package.name, {}, package.metadata);
        python.survey.state("extension.role=runtime", {}, package.metadata);
        python.survey.note("extension.cuda", cuda->str(), package.metadata, package.metadata);
        return;
    }
}

void survey_onnxruntime(Python& python) {
    const auto folder = python.environment.module(python.survey.host, "onnxruntime");
    const auto provider = folder + "/capi/libonnxruntime_providers_cuda.so";
    const auto binary = python.loaders.binaries.open(provider);
    // The CPU package, installed over it, leaves the file but never loads it.
    if (!binary || python.survey.facts().with("library.overwritten", "onnxruntime") != nullptr) return;
    // It falls back to the CPU with a warning, and is commonly imported after torch for its libraries.
    Process process = python.with_torch.value_or(python.started);
    // Where it has preload_dlls(), that is how its manual has a program load NVIDIA's wheels.
    if (contains(python.survey.read(folder + "/__init__.py").value_or(""), "def preload_dlls"))
        python.open_wheels_for(Process(process).open(provider, 0, Process::Scope::unchecked).problems,
                               process);
    const auto opened = process.open(provider, 0, Process::Scope::unchecked);
    const auto problems = decisive(opened.problems);
    auto attempt = python.attempt("ONNX Runtime's use of the GPU", Confidence::likely);
    if (python.has_wheels_for(problems)) attempt.confidence = Confidence::possible;
    python.survey.note("extension.package", "onnxruntime-gpu", {}, attempt.subject);
    note_load(process, attempt, problems);

    auto file = examine((*binary)->elf, provider, kQuickLook);
    if (opened.index >= 0) file.summary.needed = needed_tree(process, opened.index, opened.problems);
    note_extension(python.survey, std::move(file), "onnxruntime-gpu", "runtime");
}

}  // namespace cuwhy::inspect
