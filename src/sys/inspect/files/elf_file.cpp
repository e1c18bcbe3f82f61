#include <algorithm>

#include "inspect/files/files.hpp"
#include "inspect/loader/versions.hpp"
#include "inspect/machine/machine.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// A library may leave symbols to the program that loads it, but hardly those of a library that it names.
bool is_own_concern(const Process& process, const LoadProblem& problem) {
    return problem.kind != LoadProblem::Kind::symbol || provider_of(process, problem) >= 0;
}

// The driver's libraries come with the machine, so they are told apart from the file's own.
void note_driver_needs(const Process& process, const std::string& path, const LoadProblems& problems) {
    auto& survey = process.loaders().survey;
    for (const auto& problem : problems) {
        if (problem.kind == LoadProblem::Kind::missing && is_driver_library(problem.name))
            survey.quote("driver.wanted", problem.name, path, path, problem.message);
    }
    const int driver = process.find("libcuda.so.1");
    if (driver > 0 && is_stub_driver(*process[driver].binary)) note_driver_library(process, driver);
}

std::vector<Needed> load_alone(Loaders& loaders, const std::string& path, const SharedBinary& binary) {
    const Process process(loaders, path, binary);
    const bool program = binary->elf.kind == formats::ElfKind::executable;
    auto problems = decisive(process.start_problems());
    if (!program)
        std::erase_if(problems,
                      [&](const LoadProblem& problem) { return !is_own_concern(process, problem); });
    Attempt attempt{path, Confidence::certain, toolkit_library_folders(loaders.survey.host)};
    if (!problems.empty() && (!program || problems[0].lazy)) attempt.confidence = Confidence::likely;
    if (links_torch(binary->elf) && !program && process.find("libc10.so") < 0 &&
        process.find("libtorch_cpu.so") < 0) {
        loaders.survey.warn(
            path + ": it extends PyTorch, which is not in the active environment; name one with --env");
        loaders.survey.state("load.state=unknown", {}, path);
    } else {
        note_load(process, attempt, problems);
    }
    note_driver_needs(process, path, process.start_problems());
    return needed_tree(process, 0, process.start_problems());
}

std::vector<Needed> load_after_torch(const Python& python, const std::string& path) {
    Process process = *python.with_torch;
    const auto opened = contains(path, "/") ? path : "./" + path;
    const auto problems = extension_problems(python, process, opened, {});
    python.survey.state("load.after=torch", {}, path);
    note_load(process, python.attempt(path, Confidence::likely), problems);
    const int index = process.find(opened);
    return index < 0 ? std::vector<Needed>() : needed_tree(process, index, problems);
}

}  // namespace

void survey_elf(Loaders& loaders, const std::string& path, const SharedBinary& binary,
                const PythonSource& python) {
    auto& survey = loaders.survey;
    const auto& elf = binary->elf;
    auto file = examine(elf, path, kFullLook);
    auto& summary = file.summary;
    const auto counts = elf.kind == formats::ElfKind::object ? formats::static_symbol_counts(elf)
                                                             : binary->symbols().counts();
    summary.symbols_wanted = counts.wanted;
    summary.symbols_offered = counts.offered;
    summary.version = library_version(*binary, survey.host.real_path(path).value_or(path));

    if (elf.cpu == "cuda") {
        summary.problem = "it is a bare cubin, whose architecture cuwhy does not read";
    } else if (!elf.loadable && !elf.damage.empty()) {
        survey.state("load.state=fails", {}, path);
        survey.quote("library.damaged", path, path, {}, path + ": " + elf.damage);
    } else if (elf.cpu != survey.host.cpu()) {
        survey.quote("file.cpu", elf.cpu, path, path,
                     "built for " + elf.cpu + ", and this machine is " + survey.host.cpu());
    } else if (elf.loadable) {
        const auto* environment =
            elf.kind == formats::ElfKind::library && links_torch(elf) ? python() : nullptr;
        const bool after_torch = environment != nullptr && environment->with_torch &&
                                 !base_name(path).starts_with("libtorch") &&
                                 !base_name(path).starts_with("libc10");
        summary.needed =
            after_torch ? load_after_torch(*environment, path) : load_alone(loaders, path, binary);
    }
    note_given(survey, std::move(file));
}

}  // namespace cuwhy::inspect
