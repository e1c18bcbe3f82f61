// CTranslate2 imports without CUDA. It opens cuBLAS by name when the GPU is first used, and before 4.6.3 its
// wheel holds the front library of cuDNN, but none of the parts.
#include <algorithm>

#include "inspect/loader/versions.hpp"
#include "inspect/python/python.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

int find_needed(const Process& process, int root, std::string_view stem) {
    for (const int index : process.closure(root)) {
        if (library_stem(process[index].location.path) == stem) return index;
    }
    return -1;
}

LoadProblems open_cuda_libraries(Process& process, int core) {
    LoadProblems problems;
    const auto cublas = constant_starting(process[core].binary->elf, "libcublas.so.");
    if (!cublas.empty()) problems = process.open(cublas, core, Process::Scope::unchecked).problems;
    if (const int front = find_needed(process, core, "libcudnn"); front >= 0) {
        for (auto& problem : cudnn_inference_problems(process, front)) problems.push_back(std::move(problem));
    }
    return decisive(problems);
}

// Older releases import PyTorch themselves, with their converters. Later ones have its libraries only if the
// program has imported it, as one that requires both will have.
bool comes_after_torch(const Python& python) {
    const auto& host = python.survey.host;
    const auto source = host.read(python.environment.module(host, "ctranslate2") + "/__init__.py");
    return !contains(source.value_or(""), "_LAZY_SUBMODULES") ||
           python.has_dependent({"torch", "faster-whisper"}) ||
           python.has_dependent({"torch", "ctranslate2"});
}

}  // namespace

bool ctranslate2_takes_gpu(const Python& python) {
    return find_package(python.packages, "faster-whisper") != nullptr;
}

void survey_ctranslate2(Python& python) {
    const auto* package = find_package(python.packages, "ctranslate2");
    // What a broken PyTorch lacks is its own fault, and would be told twice.
    const auto* torch = python.survey.facts().best("load.state", "import torch");
    if (package == nullptr || (torch != nullptr && torch->is("load.state=fails"))) return;
    const auto module = std::ranges::find_if(
        package->libraries, [](const auto& file) { return base_name(file.path).starts_with("_ext."); });
    if (module == package->libraries.end()) return;

    Process process = python.with_torch && comes_after_torch(python) ? *python.with_torch : python.started;
    const int root = process.open(module->path, 0, Process::Scope::unchecked).index;
    const int core = root < 0 ? -1 : find_needed(process, root, "libctranslate2");
    if (core < 0) return;
    const auto problems = open_cuda_libraries(process, core);
    const bool sure = ctranslate2_takes_gpu(python) && !python.has_wheels_for(problems);
    const auto attempt =
        python.attempt("CTranslate2's use of the GPU", sure ? Confidence::likely : Confidence::possible);
    python.survey.note("extension.package", package->name, {}, attempt.subject);
    note_load(process, attempt, problems);
}

}  // namespace cuwhy::inspect
