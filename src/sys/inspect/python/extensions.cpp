#include <algorithm>
#include <set>

#include "inspect/defines.hpp"
#include "inspect/files/summary.hpp"
#include "inspect/loader/versions.hpp"
#include "inspect/python/python.hpp"
#include "inspect/python/variants.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// These are judged with their framework, or carry tools and kernels that few programs use.
bool is_judged_elsewhere(const Package& package) {
    static const auto names = words(
        "torch functorch triton pytorch-triton jaxlib jax-plugins tensorflow tensorflow-gpu tensorflow-cpu "
        "tf-nightly onnxruntime onnxruntime-gpu nvidia");
    return std::count(names.begin(), names.end(), package.name) > 0 || package.name.starts_with("jax-cuda") ||
           bitsandbytes_follows_torch(package) ||
           (package.name.starts_with("nvidia-") && !package.name.starts_with("nvidia-dali"));
}

bool is_torch_library(std::string_view name) {
    return name.starts_with("libtorch.so") || name.starts_with("libtorch_") || name.starts_with("libc10");
}

bool is_torch_symbol(std::string_view name) {
    if (name.starts_with("aoti_torch_") || name.starts_with("torch_") || name.starts_with("THP")) return true;
    const auto scope = name.substr(std::min(name.size(), name.find_first_of("0123456789")));
    return name.starts_with("_Z") && (scope.starts_with("2at") || scope.starts_with("3c10") ||
                                      scope.starts_with("5torch") || scope.starts_with("6caffe2"));
}

// The package's Python may load its own libraries, or those of NVIDIA's wheels, before the extension.
std::string copy_at_hand(const Python& python, const Package& package, const std::string& name) {
    for (const auto& file : package.libraries) {
        if (base_name(file.path) == name) return file.path;
    }
    for (const auto& folder : python.wheel_folders) {
        if (python.survey.host.exists(folder + "/" + name)) return folder + "/" + name;
    }
    return {};
}

void open_copies_at_hand(const Python& python, Process& process, const std::string& path,
                         const Package& package) {
    for (const auto& problem : Process(process).open(path, 0, Process::Scope::unchecked).problems) {
        if (const auto copy = copy_at_hand(python, package, problem.name); !copy.empty())
            process.open(copy, 0, Process::Scope::unchecked);
    }
}

struct FailedLoad {
    Process process;
    LoadProblems problems;
};

const char* role_of(const Python& python, const Package& package, bool for_torch) {
    if (for_torch) return "torch";
    return package.name == "ctranslate2" && ctranslate2_takes_gpu(python) ? "runtime" : "other";
}

struct GpuFile {
    Examined examined;
    const char* role;
};

// A published wheel with kernels only for Hopper or later, which another package brings to every machine:
// that package must choose it by the GPU. One that was built here may simply have been built for another.
bool is_optional_speedup(const Python& python, const Package& package, const std::vector<GpuFile>& files) {
    constexpr unsigned kHopper = 90;
    bool has_kernels = false;
    for (const auto& file : files) {
        for (const auto& [target, tally] : file.examined.code.targets) {
            if (target.number < kHopper) return false;
            has_kernels = true;
        }
    }
    return has_kernels &&
           contains(header_start(python.survey.host, parent_path(package.metadata) + "/WHEEL"),
                    "manylinux") &&
           python.has_dependent({package.name});
}

void survey_package(Python& python, const Package& package) {
    auto& survey = python.survey;
    std::map<std::string, FailedLoad> failures;
    std::set<std::string> loadable;
    bool extends_torch = false;
    std::vector<GpuFile> files;
    for (const auto& path : libraries_in_use(survey, python.environment, package)) {
        if (is_gpu_library(path)) continue;
        const auto binary = python.loaders.binaries.open(path);
        if (!binary && binary.error().code != 0 && !host::absent(binary.error()))
            survey.warn(binary.error().message);
        if (!binary) continue;
        const auto& elf = (*binary)->elf;
        const bool for_torch = links_torch(elf);
        if (!elf.damage.empty()) survey.warn(path + ": " + elf.damage);
        if (!for_torch && elf.section(".nv_fatbin") == nullptr) continue;
        extends_torch |= for_torch;
        auto file = examine(elf, path, kQuickLook);
        if (for_torch && python.with_torch) {
            Process process = *python.with_torch;
            LoadProblems problems;
            if (loadable.contains(variant_family(path))) {
                // One that loads is enough, so the symbols of the rest need not be bound.
                open_copies_at_hand(python, process, path, package);
                process.open(path, 0, Process::Scope::unchecked);
            } else {
                problems = extension_problems(python, process, path, package);
            }
            if (const int index = process.find(path); index >= 0)
                file.summary.needed = needed_tree(process, index, problems);
            if (problems.empty()) loadable.insert(variant_family(path));
            if (!problems.empty())
                failures.emplace(variant_family(path), FailedLoad{std::move(process), std::move(problems)});
        }
        files.push_back({std::move(file), role_of(python, package, for_torch)});
    }
    const bool optional = is_optional_speedup(python, package, files);
    for (auto& file : files)
        note_extension(survey, std::move(file.examined), package.name, optional ? "optional" : file.role);
    if (!files.empty()) note_version(survey, package);
    if (!extends_torch) return;

    note_wanted_torch(survey, package);
    if (!python.with_torch) return;
    const auto attempt = python.attempt("import " + package.name, Confidence::likely);
    survey.note("extension.package", package.name, {}, attempt.subject);
    survey.state("load.after=torch", {}, attempt.subject);
    std::erase_if(failures, [&](const auto& failure) { return loadable.contains(failure.first); });
    if (failures.empty()) return note_load(*python.with_torch, attempt, {});
    note_load(failures.begin()->second.process, attempt, failures.begin()->second.problems);
}

}  // namespace

bool links_torch(const formats::Elf& elf) {
    return std::any_of(elf.needed.begin(), elf.needed.end(),
                       [](const auto& name) { return is_torch_library(name); });
}

LoadProblems extension_problems(const Python& python, Process& process, const std::string& path,
                                const Package& package) {
    open_copies_at_hand(python, process, path, package);
    auto problems = decisive(process.open(path).problems);
    // What else is missing, such as FFmpeg, marks an optional part.
    std::erase_if(problems, [](const LoadProblem& problem) {
        if (problem.kind == LoadProblem::Kind::missing)
            return !is_gpu_library(problem.name) && !is_torch_library(problem.name);
        return problem.kind == LoadProblem::Kind::symbol && !is_torch_symbol(problem.name) &&
               !is_gpu_library(problem.library);
    });
    return problems;
}

void survey_extensions(Python& python) {
    for (const auto& package : python.packages) {
        if (!is_judged_elsewhere(package)) survey_package(python, package);
    }
}

}  // namespace cuwhy::inspect
