#include <algorithm>

#include "inspect/defines.hpp"
#include "inspect/files/summary.hpp"
#include "inspect/inventory.hpp"
#include "inspect/loader/versions.hpp"
#include "inspect/python/python.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// Newest layout last: where an earlier one exists, it has the kernels.
constexpr std::string_view kTorchKernelFiles[] = {"libtorch_cuda_cu.so", "libcaffe2_gpu.so",
                                                  "libtorch_cuda.so", "libtorch.so"};

std::string_view text_between(std::string_view text, std::string_view start, std::string_view end) {
    const auto at = text.find(start);
    return at == text.npos ? std::string_view{} : text.substr(at, text.find(end, at) - at);
}

// Each release's __init__.py names the libraries that it takes from NVIDIA's wheels, and their order.
void preload_named(const Python& python, Process& process, std::string_view source) {
    static const Pattern named(R"re(["'](\w+)["'][,:] (?:'lib', )?["'](lib[\w-]+\.so\.))re");
    const int cuda = python.survey.facts().version("torch.cuda").value_or(Version()).part(0);
    for (const auto& match : named.search_all(source)) {
        const auto path = python.wheel_library(match[1], match[2], cuda);
        if (!path.empty() && process.try_open(path) < 0) return;
    }
}

LoadProblems open_global_dependencies(const Python& python, Process& process, const std::string& folder) {
    const auto path = folder + "/lib/libtorch_global_deps.so";
    if (!python.survey.host.exists(path)) return {};
    const auto source = python.survey.read(folder + "/__init__.py").value_or("");
    const auto loading = text_between(source, "def _preload_cuda_", "\nif (USE_RTLD_GLOBAL");
    Process trial = process;
    if (!decisive(trial.open(path, 0, Process::Scope::global).problems).empty()) {
        preload_named(python, process, loading);
        return decisive(process.open(path, 0, Process::Scope::global).problems);
    }
    process = std::move(trial);
    // From 2.6, some or all of them are loaded even when nothing is amiss.
    const auto eager = text_between(loading, "/proc/self/maps", "except ");
    const auto marker =
        contains(eager, "nvidia/cuda_runtime") ? "nvidia/cuda_runtime/lib/libcudart.so" : "libcudart.so";
    const auto& objects = process.objects();
    if (!eager.empty() && std::any_of(objects.begin(), objects.end(), [&](const Loaded& object) {
            return contains(object.location.path, marker);
        })) {
        preload_named(python, process, contains(eager, ".so.*") ? eager : loading);
    }
    return {};
}

std::string first_torch_file(const host::Host& host, const std::string& folder) {
    for (const auto name : kTorchKernelFiles) {
        if (auto path = folder + "/lib/" + std::string(name); host.exists(path)) return path;
    }
    return {};
}

void import_torch(Python& python, const std::string& folder, bool first_framework) {
    auto& survey = python.survey;
    auto module = first_torch_file(survey.host, folder);
    for (const auto& entry : survey.list(folder)) {
        if (entry.name.starts_with("_C.") && entry.name.ends_with(".so")) module = folder + "/" + entry.name;
    }
    if (module.empty()) {
        survey.warn(folder + ": PyTorch's compiled libraries are not there, so only its version is judged");
        return survey.state("load.state=unknown", {}, "import torch");
    }
    Process process = python.started;
    auto problems = open_global_dependencies(python, process, folder);
    const auto opened = process.open(module);
    if (problems.empty()) problems = decisive(opened.problems);
    // The interpreter may be a launcher script, or gone with the image that the environment was made in.
    if (process[0].binary->elf.needed.empty()) {
        std::erase_if(problems, [](const LoadProblem& problem) {
            return problem.name.starts_with("Py") || problem.name.starts_with("_Py");
        });
    }
    note_load(process, python.attempt("import torch", Confidence::certain), problems);
    if (opened.index >= 0) {
        auto summary = examine(process[opened.index].binary->elf, module, 0).summary;
        summary.needed = needed_tree(process, opened.index, opened.problems);
        survey.snapshot.files.push_back(std::move(summary));
    }
    if (problems.empty()) python.with_torch = process;
    note_cuda_libraries(python, process, first_framework);
}

void note_compiled_cudnn(Python& python, const std::string& folder) {
    auto& survey = python.survey;
    for (const auto& include : {folder + "/include", python.environment.prefix + "/include"}) {
        const auto header = include + "/caffe2/core/macros.h";
        const auto version = Version::parse(keyed_text(header_start(survey.host, header), "CUDNN_VERSION"));
        if (version) return survey.note("cudnn.compiled", version->str(), header);
    }
    // Otherwise it takes a large symbol table, which is worth reading only if cuDNN is not the pinned one.
    const auto* package = find_package(python.packages, "torch");
    const auto loaded = survey.facts().version("cudnn.version");
    const auto pinned =
        package == nullptr ? "" : required_versions(survey.host, *package, "nvidia-cudnn-").value_or("");
    if (!loaded ||
        (pinned.starts_with("==") && Version::parse(pinned.substr(2)).value_or(Version()).within(*loaded)))
        return;
    for (const auto* name : {"/lib/libtorch_cuda_cpp.so", "/lib/libtorch_cuda.so"}) {
        const auto binary = python.loaders.binaries.open(folder + name);
        if (!binary) continue;
        const auto body =
            formats::static_symbol_body((*binary)->elf, "_ZNK2at4cuda6detail9CUDAHooks12versionCuDNNEv");
        if (const auto code = constant_in(body.part(0, 32), (*binary)->elf.cpu, 5000, 999999))
            return survey.note("cudnn.compiled", version_of_code(*code).str(), folder + name);
    }
}

void warn_if_only_listed(Python& python) {
    const auto* listed = find_package(python.packages, "torch");
    if (listed == nullptr) return;
    // An editable install may reach its files through an import hook.
    const auto origin = python.survey.host.head(parent_path(listed->metadata) + "/direct_url.json", 4096);
    if (!is_editable(origin))
        python.survey.warn("torch " + listed->version +
                           " is listed as installed, but its files were not found");
}

}  // namespace

bool holds_torch_kernels(std::string_view path) {
    return std::count(std::begin(kTorchKernelFiles), std::end(kTorchKernelFiles), base_name(path)) > 0;
}

void note_torch_build(Survey& survey, std::string_view version_module, const std::string& source) {
    const auto version = assigned_text(version_module, "__version__");
    if (version.empty()) return survey.warn(source + ": PyTorch's version cannot be read");
    survey.note("torch.version", std::string(version), source);
    const auto cuda = assigned_text(version_module, "cuda");
    const auto hip = assigned_text(version_module, "hip");
    if (!cuda.empty()) survey.note("torch.cuda", cuda == "None" ? "none" : std::string(cuda), source);
    if (Version::parse(hip)) survey.note("torch.hip", std::string(hip), source);
}

void survey_torch(Python& python) {
    auto& survey = python.survey;
    const auto folder = python.environment.module(survey.host, "torch");
    if (folder.empty()) return warn_if_only_listed(python);
    note_torch_build(survey, survey.read(folder + "/version.py").value_or(""), folder + "/version.py");
    const bool for_cuda = survey.facts().version("torch.cuda").has_value();
    import_torch(python, folder, for_cuda && claim_framework(python.survey, "torch"));
    if (!for_cuda) return;
    note_framework_kernels(python.loaders, first_torch_file(survey.host, folder), "torch.archs");
    note_compiled_cudnn(python, folder);
}

}  // namespace cuwhy::inspect
