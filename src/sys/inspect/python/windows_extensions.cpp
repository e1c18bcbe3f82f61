#include <algorithm>
#include <set>

#include "inspect/dlls/names.hpp"
#include "inspect/files/files.hpp"
#include "inspect/python/variants.hpp"
#include "inspect/python/windows_python.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

bool is_torchs_dll(std::string_view name) {
    return name.starts_with("torch") || name.starts_with("c10");
}

bool imports_any(const Dll& dll, bool (*is_wanted)(std::string_view)) {
    return std::ranges::any_of(dll.imports,
                               [&](const auto& one) { return !one.is_delayed && is_wanted(one.library); });
}

// Whether any Python on the way to one of the package's libraries may tell Windows where to look.
bool prepares_the_search(WindowsPython& python, const Package& package) {
    const auto& sites = python.environment.sites;
    std::set<std::string> folders;
    for (const auto& library : package.libraries) {
        for (auto folder = parent_path(library.path); std::ranges::any_of(
                 sites, [&](const auto& site) { return folder != site && is_within(folder, site); });
             folder = parent_path(folder))
            folders.insert(folder);
    }
    for (const auto& folder : folders) {
        for (const auto& file : python.files_in(folder, "", ".py")) {
            const auto source = python.survey.host.read(file).value_or("");
            for (const auto sign :
                 words("add_dll_directory AddDllDirectory CDLL WinDLL LoadLibrary pathfinder")) {
                if (contains(source, sign)) return true;
            }
        }
    }
    return false;
}

// What else is missing, such as FFmpeg, marks an optional part.
DllProblems extension_problems(WindowsPython& python, DllProcess& process, const Package& package,
                               const std::string& path) {
    auto problems = process.load(path, python.import_search());
    std::erase_if(problems, [&](const DllProblem& problem) {
        if (problem.kind != DllProblem::Kind::missing) return false;
        if (const auto own = dll_of(package, problem.name); !own.empty())
            return python.survey.host.exists(own);
        return !is_torchs_dll(problem.name) && !is_gpu_dll(problem.name);
    });
    return decisive(problems);
}

bool lacks_only_others_cuda_dlls(const DllProblems& problems, const Package& package) {
    return std::ranges::all_of(problems, [&](const DllProblem& problem) {
        return problem.kind == DllProblem::Kind::missing && !is_torchs_dll(problem.name) &&
               dll_of(package, problem.name).empty();
    });
}

void import_package(WindowsPython& python, const Package& package) {
    auto& survey = python.survey;
    std::map<std::string, std::pair<DllProcess, DllProblems>> failures;
    std::set<std::string> loadable;
    bool extends_torch = false;
    for (const auto& path : libraries_in_use(survey, python.environment, package)) {
        const auto dll = path.ends_with(".pyd") ? python.files.open(path).value_or({}) : nullptr;
        const bool for_torch = dll && imports_any(*dll, is_torchs_dll);
        if (!dll || (for_torch ? !python.with_torch : !imports_any(*dll, is_gpu_dll))) continue;
        extends_torch |= for_torch;
        DllProcess process = python.with_torch.value_or(python.started);
        auto problems = extension_problems(python, process, package, path);
        auto file = examine_pe(dll->pe, {.path = path}, false);
        locate_needed(process, file.summary.needed);
        note_extension(survey, std::move(file), package.name, for_torch ? "torch" : "other");
        if (problems.empty()) loadable.insert(variant_family(path));
        if (!problems.empty())
            failures.emplace(variant_family(path), std::pair(std::move(process), std::move(problems)));
    }
    if (loadable.empty() && failures.empty()) return;
    note_version(survey, package);
    const auto subject = "import " + package.name;
    survey.note("extension.package", package.name, {}, subject);
    if (extends_torch) {
        survey.state("load.after=torch", {}, subject);
        note_wanted_torch(survey, package);
    }
    std::erase_if(failures, [&](const auto& failure) { return loadable.contains(failure.first); });
    if (failures.empty()) return python.note_attempt(python.started, subject, Confidence::likely, {});
    const auto is_beyond_us = [&](const auto& failure) {
        return lacks_only_others_cuda_dlls(failure.second.second, package);
    };
    if (std::ranges::any_of(failures, is_beyond_us) && prepares_the_search(python, package))
        std::erase_if(failures, is_beyond_us);
    if (failures.empty()) {
        survey.warn(package.name + " looks for CUDA's DLLs in its own way, which was not followed");
        return survey.state("load.state=unknown", {}, subject);
    }
    // Of several modules that stand alone, the package may never import this one.
    const auto& [process, problems] = failures.begin()->second;
    python.note_attempt(process, subject,
                        extends_torch || loadable.empty() ? Confidence::likely : Confidence::possible,
                        problems);
}

}  // namespace

void import_extensions(WindowsPython& python) {
    static const auto judged_elsewhere =
        words("torch functorch pytorch onnxruntime onnxruntime-gpu ctranslate2 tensorflow tensorflow-gpu");
    for (const auto& package : python.packages) {
        if (std::ranges::count(judged_elsewhere, package.name) == 0) import_package(python, package);
    }
}

}  // namespace cuwhy::inspect
