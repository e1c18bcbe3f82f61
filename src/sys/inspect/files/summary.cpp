#include "inspect/files/summary.hpp"

#include "compat/traits.hpp"
#include "inspect/dlls/names.hpp"
#include "inspect/loader/versions.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

const char* kind_name(formats::ElfKind kind) {
    switch (kind) {
        case formats::ElfKind::object:
            return "object";
        case formats::ElfKind::executable:
            return "executable";
        case formats::ElfKind::library:
            return "library";
        default:
            return "other";
    }
}

}  // namespace

void Examined::list_targets() {
    summary.sass = code.names(false);
    summary.ptx = code.names(true);
    if (code.damaged && summary.problem.empty()) summary.problem = "its GPU code is damaged or cut short";
}

Examined examine(const formats::Elf& elf, const std::string& path, std::uint64_t look) {
    Examined file{{.path = path, .kind = kind_name(elf.kind), .cpu = elf.cpu, .problem = elf.damage}};
    if (!elf.understood) file.summary.problem = "it is for " + elf.cpu + ", where CUDA does not run";
    file.code.add(elf);
    file.list_targets();
    for (const auto& name : elf.needed) {
        if (library_stem(name) != "libcudart" || !contains(name, ".so.")) continue;
        const auto named = Version::parse(name.substr(name.find(".so.") + 4));
        if (named)
            file.cuda = named->first(compat::has_trait("cuda-minors-are-compatible", *named) ? 1 : 2).str();
    }
    if (file.cuda.empty() && library_stem(path) != "libcudart") {
        if (const auto runtime = embedded_runtime(elf, look))
            file.cuda = file.summary.runtime = runtime->str();
    }
    return file;
}

void note_extension(Survey& survey, Examined file, const std::string& package, const std::string& role) {
    const auto& summary = file.summary;
    const auto subject = summary.member.empty() ? summary.path : summary.path + ":" + summary.member;
    const auto note = [&](const FactName& name, const std::string& value, std::string text = {}) {
        survey.snapshot.facts.add(
            {name, value, Origin::measured, subject, {summary.path, summary.member}, std::move(text)});
    };
    // NVIDIA's libraries keep kernels in other places too, so what is absent here proves nothing.
    const bool telling =
        file.code.containers != 0 && summary.problem.empty() &&
        !is_gpu_library(name_on_linux(summary.member.empty() ? summary.path : summary.member));
    if (telling || !file.cuda.empty()) {
        note("extension.package", package);
        note("extension.role", role);
    }
    if (telling) {
        auto targets = summary.sass;
        targets.insert(targets.end(), summary.ptx.begin(), summary.ptx.end());
        note("extension.archs", join(targets, " "), "holds code for " + join(targets, " "));
        if (!summary.ptx.empty())
            note("extension.ptx_isa", file.code.ptx_isa.str(),
                 "its PTX is version " + file.code.ptx_isa.str());
    }
    if (!file.cuda.empty()) note("extension.cuda", file.cuda, "built with CUDA " + file.cuda);
    if (!summary.problem.empty()) survey.warn(subject + ": " + summary.problem);
    survey.snapshot.files.push_back(std::move(file.summary));
}

void note_framework_kernels(Survey& survey, Examined file, const FactName& fact) {
    const auto& summary = file.summary;
    const auto targets = join(file.code.usual_names(), " ");
    if (!summary.problem.empty()) survey.warn(summary.path + ": " + summary.problem);
    if (summary.problem.empty() && !targets.empty())
        survey.quote(fact, targets, {}, summary.path, "holds code for " + targets);
    survey.snapshot.files.push_back(std::move(file.summary));
}

void note_framework_kernels(Loaders& loaders, const std::string& path, const FactName& fact) {
    if (const auto binary = loaders.binaries.open(path))
        note_framework_kernels(loaders.survey, examine((*binary)->elf, path, 0), fact);
}

}  // namespace cuwhy::inspect
