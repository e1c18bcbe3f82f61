// ONNX Runtime and CTranslate2 import without CUDA, and look for it when the GPU is first used.
#include <algorithm>

#include "inspect/files/files.hpp"
#include "inspect/loader/versions.hpp"
#include "inspect/python/windows_python.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// Returns whether it works.
bool note_import(WindowsPython& python, DllProcess& process, const std::string& package,
                 const std::vector<std::string>& files) {
    DllProblems problems;
    for (const auto& file : files) {
        if (problems.empty()) problems = decisive(process.load(file, python.import_search()));
    }
    python.survey.note("extension.package", package, {}, "import " + package);
    python.note_attempt(process, "import " + package, Confidence::certain, problems);
    return problems.empty();
}

void note_use_of_gpu(WindowsPython& python, const DllProcess& process, const std::string& package,
                     const std::string& subject, bool is_sure, const DllProblems& problems) {
    python.survey.note("extension.package", package, {}, subject);
    python.note_attempt(
        process, subject,
        is_sure && !python.has_wheels_for(problems) ? Confidence::likely : Confidence::possible, problems);
    if (problems.empty()) note_gpu_dlls(process);
}

DllProblems open_provider(DllProcess& process, const std::string& provider) {
    auto problems = decisive(process.load(provider, DllSearch::altered));
    return problems.empty() ? open_cudnn_parts(process) : problems;
}

}  // namespace

void import_onnxruntime(WindowsPython& python) {
    auto& survey = python.survey;
    const auto folder = python.module("onnxruntime");
    if (folder.empty()) return;
    const auto capi = folder + "/capi";
    // It is commonly imported after torch, for its DLLs.
    DllProcess process = python.with_torch.value_or(python.started);
    if (!note_import(python, process, "onnxruntime",
                     python.files_in(capi, "onnxruntime_pybind11_state", ".pyd")))
        return;
    const auto provider = python.files.find(capi, "onnxruntime_providers_cuda.dll");
    // The CPU package, installed over it, leaves the file but never loads it.
    if (provider.empty() || survey.facts().with("library.overwritten", "onnxruntime") != nullptr) return;
    // Where it has preload_dlls(), that is how its manual has a program load NVIDIA's wheels.
    DllProcess unaided = process;
    if (contains(survey.read(folder + "/__init__.py").value_or(""), "def preload_dlls"))
        process.path.insert(process.path.begin(), python.wheel_folders.begin(), python.wheel_folders.end());
    const auto problems = open_provider(process, provider);
    if (problems.empty() && !open_provider(unaided, provider).empty())
        survey.warn(
            "ONNX Runtime falls back to the CPU unless the program first calls "
            "onnxruntime.preload_dlls(), which finds NVIDIA's wheels");
    note_use_of_gpu(python, process, "onnxruntime-gpu", "ONNX Runtime's use of the GPU", true, problems);
    if (const auto dll = python.files.open(provider)) {
        auto file = examine_pe((*dll)->pe, {.path = provider}, false);
        locate_needed(process, file.summary.needed);
        note_extension(survey, std::move(file), "onnxruntime-gpu", "runtime");
    }
}

void import_ctranslate2(WindowsPython& python) {
    const auto& host = python.survey.host;
    const auto folder = python.module("ctranslate2");
    if (folder.empty()) return;
    DllProcess process = python.with_torch.value_or(python.started);
    process.added_folders.push_back(folder);
    auto files = python.files_in(folder, "", ".dll");
    for (auto& module : python.files_in(folder, "_ext.", ".pyd")) files.push_back(std::move(module));
    const auto* core =
        note_import(python, process, "ctranslate2", files) ? process.find("ctranslate2.dll") : nullptr;
    if (core == nullptr || !core->dll) return;
    const auto user = *core;
    const auto cublas = constant_starting(user.dll->pe, "cublas64_");
    if (cublas.empty()) return;
    if (const auto toolkit = host.variable("CUDA_PATH").value_or(""); !toolkit.empty())
        process.dll_directory = normal_path(toolkit + (cublas >= "cublas64_13" ? "/bin/x64" : "/bin"));
    auto problems = process.load(cublas, DllSearch::usual, user.path);
    // Its wheel holds cuDNN's front DLL even in releases that do not use it.
    if (std::ranges::any_of(user.dll->imports,
                            [](const auto& one) { return one.library.starts_with("cudnn"); })) {
        for (auto& problem : open_cudnn_parts(process)) problems.push_back(std::move(problem));
    }
    note_use_of_gpu(python, process, "ctranslate2", "CTranslate2's use of the GPU",
                    find_package(python.packages, "faster-whisper") != nullptr, decisive(problems));
}

}  // namespace cuwhy::inspect
