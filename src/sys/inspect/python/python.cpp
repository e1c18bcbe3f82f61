#include "inspect/python/python.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "inspect/machine/machine.hpp"
#include "inspect/project_manager.hpp"
#include "inspect/python/requirements.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

Process start_python(Loaders& loaders, const Environment& environment) {
    const auto program = loaders.binaries.open(environment.executable);
    if (program && (*program)->elf.loadable) return {loaders, environment.executable, *program};
    return {loaders, loaders.survey.host.cpu()};
}

// glibc defines a symbol version for nearly every release.
void note_glibc(const Python& python) {
    const int libc = python.started.find("libc.so.6");
    if (libc < 0) return;
    Version newest;
    for (const auto& [index, name] : python.started[libc].binary->symbols().versions_defined())
        newest = std::max(newest, Version::parse(replace_all(name, "GLIBC_", "")).value_or(newest));
    if (newest.size() > 0) python.survey.note("host.glibc", newest.str());
}

// As when a home folder is shared between x86-64 and Arm nodes.
void note_foreign_interpreter(const Python& python) {
    const auto& system = python.started.system();
    const auto& path = python.environment.executable;
    if (system.is_foreign)
        python.survey.quote("file.cpu", system.cpu, path, path,
                            "built for " + system.cpu + ", and this machine is " + python.survey.host.cpu());
}

}  // namespace

Python::Python(Loaders& shared, Environment found)
    : loaders(shared),
      survey(shared.survey),
      environment(std::move(found)),
      packages(installed_packages(survey, environment)),
      started(start_python(loaders, environment)) {
    for (const auto& site : environment.sites) {
        for (const auto& entry : survey.list(site + "/nvidia")) {
            if (entry.kind != host::Kind::file)
                wheel_folders.push_back(site + "/nvidia/" + entry.name + "/lib");
        }
    }
}

std::string Python::wheel_library(std::string_view folder, std::string_view name, int cuda_major) const {
    for (const auto& site : environment.sites) {
        for (const auto& below :
             {fmt::format("{}/nvidia/{}/lib", site, folder),
              fmt::format("{}/nvidia/cu{}/lib", site, cuda_major), fmt::format("{}/{}/lib", site, folder)}) {
            for (const auto& entry : survey.host.list(below).value_or({})) {
                if (entry.name.starts_with(name)) return join_path(below, entry.name);
            }
        }
    }
    return {};
}

bool Python::has_wheels_for(const LoadProblems& problems) const {
    return std::ranges::all_of(problems, [&](const LoadProblem& problem) {
        return std::ranges::any_of(wheel_folders, [&](const auto& folder) {
            return survey.host.exists(folder + "/" + problem.name);
        });
    });
}

void Python::open_wheels_for(const LoadProblems& problems, Process& process) const {
    for (const auto& problem : problems) {
        for (const auto& folder : wheel_folders) {
            if (const auto path = folder + "/" + problem.name; survey.host.exists(path))
                process.try_open(path);
        }
    }
}

bool Python::has_dependent(std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(packages, [&](const Package& package) {
        return std::ranges::all_of(
            names, [&](auto name) { return required_versions(survey.host, package, name).has_value(); });
    });
}

Attempt Python::attempt(std::string subject, Confidence confidence) const {
    Attempt attempt{std::move(subject), confidence, wheel_folders};
    attempt.spare_folders.push_back(environment.prefix + "/lib");
    for (auto& folder : toolkit_library_folders(survey.host))
        attempt.spare_folders.push_back(std::move(folder));
    return attempt;
}

bool claim_framework(Survey& survey, ProgramId name) {
    if (survey.facts().has("framework")) return false;
    // Inferred, so that what a log shows the program to use comes first.
    survey.snapshot.facts.add({.name = "framework",
                               .value = name.str(),
                               .origin = Origin::inferred,
                               .from = {FactName::of_framework(name, ".version")}});
    return true;
}

void note_environment(Survey& survey, const Environment& environment) {
    survey.note("python.prefix", environment.prefix);
    if (!environment.executable.empty()) survey.note("python.executable", environment.executable);
    if (!environment.version.empty()) survey.note("python.version", environment.version);
    survey.note("installer", environment.installer);
}

void survey_python(Python& python) {
    const auto& environment = python.environment;
    auto& survey = python.survey;
    note_environment(survey, environment);
    note_foreign_interpreter(python);
    // An unpacked image has no machine, but its Python tells which wheels it takes.
    if (python.started.system().cpu == "aarch64" && !survey.facts().has("host.cpu"))
        survey.note("host.cpu", "aarch64");
    note_glibc(python);
    survey_torch(python);
    survey_jax(python);
    survey_tensorflow(python);
    note_packages(survey, python.packages);
    note_project_manager(survey, parent_path(environment.prefix), Evident::by_lock_file);
    survey_cupy(python);
    survey_onnxruntime(python);
    survey_ctranslate2(python);
    survey_bitsandbytes(python);
    survey_tensorrt(python);
    survey_triton(python);
    survey_extensions(python);
    note_requirements(survey, python.packages);
}

}  // namespace cuwhy::inspect
