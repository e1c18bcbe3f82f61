#include <algorithm>

#include "inspect/dlls/names.hpp"
#include "inspect/dlls/notes.hpp"
#include "inspect/files/files.hpp"
#include "inspect/loader/versions.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// The linker cuts ".nv_fatbin" to eight characters.
constexpr std::string_view kGpuCodeSection = ".nv_fatb";

void add_imports(const std::vector<formats::DllImport>& imports, Examined& file) {
    for (const auto& import : imports) {
        file.summary.symbols_wanted += import.symbols.size() + import.by_number;
        if (const auto cuda = cuda_of_runtime_dll(import.library)) file.cuda = cuda->str();
        auto& needed = file.summary.needed;
        const auto is_listed = [&](const Needed& one) { return lower(one.name) == lower(import.library); };
        if (std::ranges::none_of(needed, is_listed))
            needed.push_back({.name = std::string(import.library),
                              .found_by = kNotSearched,
                              .is_delayed = import.is_delayed});
    }
}

bool concerns_gpus(const Examined& file) {
    const auto is_gpus = [](const Needed& one) { return is_gpu_library(name_on_linux(one.name)); };
    return !file.summary.problem.empty() || file.code.containers != 0 ||
           is_gpu_library(name_on_linux(file.summary.path)) ||
           std::ranges::any_of(file.summary.needed, is_gpus);
}

// A program's needs are plain. What a DLL finds depends on who loads it, which is not known.
bool search_for_needs(Survey& survey, const formats::Pe& pe, Examined& file) {
    const auto path = normal_path(join_path(survey.host.current_folder(), file.summary.path));
    DllFiles files(survey, path);
    if (files.system.empty() || !file.summary.member.empty() || !file.summary.problem.empty() ||
        pe.cpu != "x86_64")
        return false;
    DllProcess process(files, parent_path(path));
    process.current_folder = survey.host.current_folder();
    auto problems = decisive(process.load(path, DllSearch::usual));
    std::erase_if(problems, [&](const DllProblem& problem) {
        return pe.is_library && problem.kind == DllProblem::Kind::missing && !is_redistributed(problem.name);
    });
    const auto confidence = pe.is_library ? Confidence::possible : Confidence::likely;
    note_dll_load(process, {file.summary.path, confidence, toolkit_dll_folders(survey.host)}, problems);
    locate_needed(process, file.summary.needed);
    return true;
}

}  // namespace

Examined examine_pe(const formats::Pe& pe, FileSummary named, bool in_full) {
    Examined file{std::move(named)};
    auto& summary = file.summary;
    summary.kind = pe.is_library ? "library" : "executable";
    summary.cpu = "Windows " + pe.cpu;
    const auto imports = formats::imports_of(pe);
    const auto exports = formats::exports_of(pe);
    summary.problem = !pe.damage.empty() ? pe.damage
                      : !imports         ? imports.error().message
                                         : exports.error().message;
    if (imports) add_imports(*imports, file);
    if (exports) summary.symbols_offered = exports->size();
    if (exports) summary.version = dll_version(pe, *exports);
    file.code.add(pe.section(kGpuCodeSection));
    file.list_targets();
    // A runtime is linked in with the kernels, and other code could only pass for it.
    if (in_full && file.cuda.empty() && file.code.containers != 0) {
        if (const auto runtime = embedded_runtime(pe)) file.cuda = summary.runtime = runtime->str();
    }
    return file;
}

bool survey_pe(Survey& survey, FileSummary named, const formats::Region& bytes, bool only_for_gpus) {
    const auto pe = formats::Pe::open(bytes);
    if (!pe) {
        named.problem = pe.error().message;
        note_unreadable(survey, std::move(named));
        return true;
    }
    auto file = examine_pe(*pe, std::move(named), true);
    if (only_for_gpus && !concerns_gpus(file)) return false;
    if (!search_for_needs(survey, *pe, file))
        survey.warn(
            "Windows binaries are judged by their GPU code alone: the DLLs that they need were not searched "
            "for");
    if (!survey.facts().has("file.os")) survey.state("file.os=windows");
    note_given(survey, std::move(file));
    return true;
}

}  // namespace cuwhy::inspect
