#include "inspect/loader/notes.hpp"
#include "inspect/loader/versions.hpp"
#include "inspect/machine/machine.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {

void note_driver_library(const Process& process, int index) {
    auto& survey = process.loaders().survey;
    const auto& location = process[index].location;
    const auto path = tidy_path(survey.host, location.path);
    const auto real = survey.host.real_path(path).value_or(path);
    const bool stub = is_stub_driver(*process[index].binary);
    const std::string kind = stub ? "stub" : contains(real, "compat/") ? "compat" : "system";
    survey.note("driver.library", path);
    survey.quote("driver.library_kind", kind, {}, {},
                 "libcuda.so.1 is " + real + ", through " + location.found_by);
    // WSL's library is a shim, whose number is not the driver's.
    const auto version =
        stub || survey.facts().holds("platform=wsl") ? std::string() : version_of(process, index);
    if (!version.empty()) survey.note("driver.version", version, real);

    const auto* kernel = survey.facts().best("driver.kernel_version");
    const bool differs =
        kernel != nullptr && !version.empty() && Version::parse(kernel->value) != Version::parse(version);
    if (!stub && !differs && !(survey.facts().holds("platform=wsl") && !contains(real, "/wsl/"))) return;
    const auto wanted = kernel == nullptr ? std::nullopt : Version::parse(kernel->value);
    for (const auto& copy : process.copies("libcuda.so.1", 0)) {
        const auto binary = process.loaders().binaries.open(copy.path);
        if (!binary || *binary == process[index].binary || is_stub_driver(**binary)) continue;
        const auto other =
            Version::parse(library_version(**binary, survey.host.real_path(copy.path).value_or("")));
        if (!wanted || other == wanted) return note_shadow(process, "libcuda.so.1", index, copy.path);
    }
    if (location.found_by.starts_with("LD_")) note_shadow(process, "libcuda.so.1", index, {});
}

void survey_driver(Loaders& loaders) {
    Process process(loaders, loaders.survey.host.cpu());
    const auto opened = process.open("libcuda.so.1");
    if (opened.index >= 0) return note_driver_library(process, opened.index);
    loaders.survey.quote("driver.library", "none", {}, {}, opened.problems[0].message);
}

}  // namespace cuwhy::inspect
