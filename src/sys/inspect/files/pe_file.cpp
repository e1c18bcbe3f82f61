#include <algorithm>

#include "inspect/files/files.hpp"
#include "inspect/loader/dlls.hpp"
#include "inspect/loader/versions.hpp"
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

Examined examine_pe(const formats::Pe& pe, FileSummary named) {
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
    if (file.cuda.empty() && file.code.containers != 0) {
        if (const auto runtime = embedded_runtime(pe)) file.cuda = summary.runtime = runtime->str();
    }
    return file;
}

bool concerns_gpus(const Examined& file) {
    const auto is_gpus = [](const Needed& one) { return is_gpu_library(name_on_linux(one.name)); };
    return !file.summary.problem.empty() || file.code.containers != 0 ||
           is_gpu_library(name_on_linux(file.summary.path)) ||
           std::ranges::any_of(file.summary.needed, is_gpus);
}

}  // namespace

bool survey_pe(Survey& survey, FileSummary named, const formats::Region& bytes, bool only_for_gpus) {
    const auto pe = formats::Pe::open(bytes);
    if (!pe) {
        named.problem = pe.error().message;
        note_unreadable(survey, std::move(named));
        return true;
    }
    auto file = examine_pe(*pe, std::move(named));
    if (only_for_gpus && !concerns_gpus(file)) return false;
    survey.warn(
        "Windows binaries are judged by their GPU code alone: the DLLs that they need were not searched for");
    if (!survey.facts().has("file.os")) survey.state("file.os=windows");
    note_given(survey, std::move(file));
    return true;
}

}  // namespace cuwhy::inspect
