#include <algorithm>

#include "inspect/dlls/names.hpp"
#include "inspect/files/files.hpp"
#include "inspect/python/windows_python.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// Those that torch/__init__.py adds to the search.
std::vector<std::string> torchs_dll_folders(WindowsPython& python, const std::string& lib) {
    const auto& host = python.survey.host;
    const auto& environment = python.environment;
    const auto programs = normal_path(host.variable("PROGRAMFILES").value_or("C:/Program Files"));
    std::vector<std::string> folders{
        lib,
        environment.prefix + "/Library/bin",
        environment.home + "/Library/bin",
        environment.prefix + "/bin",
        host.variable("APPDATA").value_or("") + "/Python/Library/bin",
        host.variable("NVTOOLSEXT_PATH").value_or(programs + "/NVIDIA Corporation/NvToolsExt") + "/bin/x64"};
    const std::string cuda(python.survey.facts().value("torch.cuda"));
    const auto has_runtime = [&](const auto& folder) {
        return !python.files_in(folder, "cudart64", ".dll").empty();
    };
    if (Version::parse(cuda) && std::ranges::none_of(folders, has_runtime)) {
        folders.push_back(host.variable("CUDA_PATH_V" + replace_all(cuda, ".", "_"))
                              .value_or(programs + "/NVIDIA GPU Computing Toolkit/CUDA/v" + cuda) +
                          "/bin");
    }
    return folders;
}

// Each DLL in turn. One whose needs are not found gets a second try, with PATH.
DllProblems load_all_of(WindowsPython& python, DllProcess& process, const std::string& lib,
                        const std::vector<std::string>& folders) {
    bool is_path_changed = false;
    for (const auto& dll : python.files_in(lib, "", ".dll")) {
        if (process.try_load(dll, DllSearch::safe)) continue;
        auto problems = decisive(DllProcess(process).load(dll, DllSearch::safe));
        if (!problems.empty() && problems[0].kind != DllProblem::Kind::missing) return problems;
        if (!std::exchange(is_path_changed, true))
            process.path.insert(process.path.begin(), folders.begin(), folders.end());
        if (problems = decisive(process.load(dll, DllSearch::usual)); !problems.empty()) return problems;
    }
    return {};
}

// Releases that leave CUDA's DLLs to cuda-pathfinder, which looks nearly everywhere.
void let_pathfinder_search(WindowsPython& python, DllProcess& process) {
    for (const auto& folders :
         {process.path, toolkit_dll_folders(python.survey.host), python.wheel_folders}) {
        process.added_folders.insert(process.added_folders.begin(), folders.begin(), folders.end());
    }
}

void note_torchs_cudnn(WindowsPython& python, const DllProcess& process) {
    auto& survey = python.survey;
    const LoadedDll* first = nullptr;
    for (const auto& one : process.loaded()) {
        const auto version =
            one.dll && one.name.starts_with("cudnn") ? Version::parse(one.dll->version()) : std::nullopt;
        if (!version) continue;
        const auto known = survey.facts().version("cudnn.version");
        if (first == nullptr) {
            first = &one;
            survey.note("cudnn.version", version->first(3).str(), one.path);
        } else if (version->part(0) == known->part(0) && version->first(3) != *known) {
            return survey.quote("cudnn.mixed", version->first(3).str(), {}, {},
                                shown_path(one.path) + " is " + version->str() + ", and " +
                                    shown_path(first->path) + " is " + known->str());
        }
    }
}

void note_torchs_kernels(WindowsPython& python, const std::string& lib) {
    auto path = python.files.find(lib, "torch_cuda_cu.dll");
    if (path.empty()) path = python.files.find(lib, "torch_cuda.dll");
    if (const auto dll = python.files.open(path))
        note_framework_kernels(python.survey, examine_pe((*dll)->pe, {.path = path}, false), "torch.archs");
}

}  // namespace

void import_torch(WindowsPython& python) {
    auto& survey = python.survey;
    const auto folder = python.module("torch");
    if (folder.empty()) return;
    const auto lib = folder + "/lib";
    const auto modules = python.files_in(folder, "_C.", ".pyd");
    if (modules.empty()) {
        survey.warn(shown_path(folder) +
                    ": PyTorch's compiled libraries are not there, so only its version is judged");
        return survey.state("load.state=unknown", {}, "import torch");
    }
    const auto source = survey.read(folder + "/__init__.py").value_or("");
    const bool for_cuda = survey.facts().version("torch.cuda").has_value();
    const auto folders = torchs_dll_folders(python, lib);
    DllProcess process = python.started;
    process.added_folders.insert(process.added_folders.end(), folders.begin(), folders.end());
    if (python.import_search() != DllSearch::safe)
        process.path.insert(process.path.begin(), folders.begin(), folders.end());
    if (for_cuda && contains(source, "cuda.pathfinder")) let_pathfinder_search(python, process);
    // They are tried before torch\\lib has its turn as a DLL's own folder.
    for (const auto name : words("vcruntime140.dll msvcp140.dll vcruntime140_1.dll"))
        process.try_load(std::string(name), DllSearch::safe);

    DllProblems problems;
    if (contains(source, "glob.glob(os.path.join(th_dll_path"))
        problems = load_all_of(python, process, lib, folders);
    if (problems.empty()) problems = decisive(process.load(modules[0], python.import_search()));
    python.note_attempt(process, "import torch", Confidence::certain, problems);
    if (problems.empty()) {
        for (const auto& part : python.files_in(lib, "cudnn", ".dll"))
            process.try_load(part, DllSearch::safe);
        python.with_torch = process;
    }
    note_gpu_dlls(process);
    if (!for_cuda) return;
    note_torchs_cudnn(python, process);
    note_torchs_kernels(python, lib);
    if (problems.empty() && !contains(source, "cuda.pathfinder"))
        python.note_attempt(process, "cuDNN", Confidence::likely, open_cudnn_parts(process));
}

}  // namespace cuwhy::inspect
