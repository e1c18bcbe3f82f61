#include "inspect/python/windows_python.hpp"

#include <algorithm>

#include "inspect/dlls/names.hpp"
#include "inspect/project_manager.hpp"
#include "inspect/python/python.hpp"
#include "inspect/python/requirements.hpp"
#include "inspect/python/windows_layout.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

DllProcess start_windows_python(DllFiles& files, const Environment& environment) {
    const auto& home = environment.home;
    DllProcess process(files, home);
    // A packaged program never searches PATH.
    if (is_from_the_store(home)) process.path.clear();
    if (files.open(home + "/python.exe")) {
        process.load(home + "/python.exe", DllSearch::usual);
    } else {
        // The Store's folder is closed to us, and another drive's may be out of sight.
        const auto release = Version::parse(environment.version).value_or(Version{3, 0}).first(2).str();
        process.take_as_loaded("python" + replace_all(release, ".", "") + ".dll");
        for (const auto name : words("python3.dll vcruntime140.dll vcruntime140_1.dll"))
            process.take_as_loaded(name);
    }
    if (files.survey.host.exists(home + "/conda-meta")) {
        // conda's Python adds these itself, and its activation puts them on PATH.
        for (const auto* below : {"/Library/mingw-w64/bin", "/Library/usr/bin", "/Library/bin"}) {
            process.added_folders.push_back(home + below);
            if (home == environment.prefix) process.path.insert(process.path.begin(), home + below);
        }
    }
    return process;
}

// Empty if its DLLs can be judged.
std::string obstacle_to_judging(WindowsPython& python) {
    const auto& environment = python.environment;
    if (python.files.system.empty()) return "Windows's own folder is not on that drive";
    const auto program = python.files.open(environment.home + "/python.exe");
    if (program && (*program)->pe.cpu != "x86_64") return "this Python is built for " + (*program)->pe.cpu;
    if (program || is_from_the_store(environment.home)) return {};
    return "the Python that it was made from, in " + shown_path(environment.home) + ", cannot be read";
}

// A file that its package's record lists, but that is gone, changed, or for another Python.
bool calls_for_reinstall(const host::Host& host, const PackageFile& file, const DllProblem& problem) {
    if (problem.kind == DllProblem::Kind::damaged && file.path == problem.library) return true;
    if (is_pythons_dll(problem.name) && file.path == problem.user) return true;
    const bool is_involved = problem.kind == DllProblem::Kind::missing
                                 ? lower(base_name(file.path)) == lower(problem.name)
                                 : file.path == problem.library || file.path == problem.user;
    if (!is_involved || !file.size) return false;
    const auto info = host.stat(file.path);
    return !info || static_cast<std::int64_t>(info->size) != *file.size;
}

// Intel's OpenMP ends a process in which a second copy of it starts.
void note_openmp_copies(WindowsPython& python) {
    constexpr std::string_view kOpenMp = "libiomp5md.dll";
    auto& survey = python.survey;
    const auto conda = python.environment.prefix + "/Library/bin";
    std::map<std::string, std::string> copies;
    for (const auto& package : python.packages) {
        const auto path = dll_of(package, kOpenMp);
        if (!path.empty() && parent_path(path) != conda && survey.host.exists(path))
            copies[package.name] = path;
    }
    // pip's NumPy brings OpenBLAS instead.
    const auto numpy = python.module("numpy");
    if (!numpy.empty() && !survey.host.exists(numpy + ".libs") && !survey.host.exists(numpy + "/.libs") &&
        !python.files_in(conda, "mkl_intel_thread", ".dll").empty()) {
        if (auto path = python.files.find(conda, kOpenMp); !path.empty()) copies["mkl"] = std::move(path);
    }
    if (copies.size() < 2) return;
    for (const auto& [package, path] : copies)
        survey.quote("library.openmp", package, path, path, shown_path(path) + " is the copy of " + package);
}

}  // namespace

WindowsPython::WindowsPython(Survey& of, Environment found)
    : survey(of),
      environment(std::move(found)),
      packages(installed_packages(survey, environment)),
      files(survey, environment.prefix),
      started(start_windows_python(files, environment)) {
    for (const auto& site : environment.sites) {
        for (const auto& entry : survey.list(site + "/nvidia")) {
            for (const auto* below : {"/bin", "/bin/x86_64"})
                wheel_folders.push_back(site + "/nvidia/" + entry.name + below);
        }
    }
}

std::vector<std::string> WindowsPython::files_in(const std::string& folder, std::string_view start,
                                                 std::string_view ending) const {
    std::vector<std::string> paths;
    for (const auto& entry : survey.list(folder)) {
        if (entry.name.starts_with(start) && lower(entry.name).ends_with(ending))
            paths.push_back(join_path(folder, entry.name));
    }
    return paths;
}

DllSearch WindowsPython::import_search() const {
    const Version first_safe{3, 8};
    return Version::parse(environment.version).value_or(first_safe) < first_safe ? DllSearch::altered
                                                                                 : DllSearch::safe;
}

void WindowsPython::note_attempt(const DllProcess& process, const std::string& subject, Confidence confidence,
                                 const DllProblems& problems) const {
    Attempt attempt{subject, confidence, wheel_folders};
    if (const auto torch = module("torch"); !torch.empty()) attempt.spare_folders.push_back(torch + "/lib");
    for (auto& folder : toolkit_dll_folders(survey.host)) attempt.spare_folders.push_back(std::move(folder));
    note_dll_load(process, attempt, problems);
    for (const auto& package : packages) {
        const auto is_changed = [&](const PackageFile& file) {
            return std::ranges::any_of(
                problems, [&](const auto& one) { return calls_for_reinstall(survey.host, file, one); });
        };
        if (!package.version.empty() && std::ranges::any_of(package.libraries, is_changed))
            return survey.note("library.owner", package.name + "==" + package.version, {}, subject);
    }
}

bool WindowsPython::has_wheels_for(const DllProblems& problems) {
    return std::ranges::all_of(problems, [&](const DllProblem& problem) {
        return std::ranges::any_of(
            wheel_folders, [&](const auto& folder) { return !files.find(folder, problem.name).empty(); });
    });
}

std::string dll_of(const Package& package, std::string_view name) {
    const auto found = std::ranges::find_if(
        package.libraries, [&](const auto& file) { return lower(base_name(file.path)) == lower(name); });
    return found == package.libraries.end() ? "" : found->path;
}

// It asks for each by its bare name, so neither its own folder counts nor one that Python has added.
DllProblems open_cudnn_parts(DllProcess& process) {
    const std::pair<std::string, std::string_view> releases[] = {{"64_9.dll", "graph ops cnn"},
                                                                 {"64_8.dll", "ops_infer cnn_infer"}};
    DllProblems problems;
    for (const auto& [ending, parts] : releases) {
        const auto* front = process.find("cudnn" + ending);
        const auto user = front == nullptr ? "" : front->path;
        for (const auto part : words(user.empty() ? "" : parts)) {
            for (auto& problem : process.load("cudnn_" + std::string(part) + ending, DllSearch::usual, user))
                problems.push_back(std::move(problem));
        }
    }
    return decisive(problems);
}

void survey_windows_python(Survey& survey, Environment environment) {
    WindowsPython python(survey, std::move(environment));
    if (!kOnWindows) survey.state("file.os=windows");
    note_environment(survey, python.environment);
    const auto torch = python.module("torch");
    if (!torch.empty())
        note_torch_build(survey, survey.read(torch + "/version.py").value_or(""), torch + "/version.py");
    if (survey.facts().version("torch.cuda")) claim_framework(survey, "torch");
    for (const auto* name : {"tensorflow", "tensorflow-gpu"}) {
        if (const auto* package = find_package(python.packages, name);
            package != nullptr && !package->version.empty()) {
            survey.note("tensorflow.version", package->version, package->metadata);
            survey.warn("TensorFlow is judged by its version alone: its DLLs were not searched for");
            claim_framework(survey, "tensorflow");
        }
    }
    note_packages(survey, python.packages);
    note_project_manager(survey, parent_path(python.environment.prefix), Evident::by_lock_file);
    if (const auto obstacle = obstacle_to_judging(python); obstacle.empty()) {
        import_torch(python);
        import_onnxruntime(python);
        import_ctranslate2(python);
        import_extensions(python);
        note_openmp_copies(python);
    } else {
        survey.warn("the environment's DLLs are not judged, as " + obstacle);
    }
    note_requirements(survey, python.packages);
}

}  // namespace cuwhy::inspect
