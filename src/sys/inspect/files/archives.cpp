#include <algorithm>

#include "formats/binary/ar.hpp"
#include "formats/binary/zip_directory.hpp"
#include "inspect/dlls/names.hpp"
#include "inspect/files/files.hpp"
#include "inspect/loader/versions.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

void survey_wheel_library(Survey& survey, const std::string& wheel, const std::string& member,
                          const formats::Region& bytes) {
    auto elf = formats::Elf::open(bytes);
    if (!elf)
        return note_unreadable(survey, {.path = wheel, .member = member, .problem = elf.error().message});
    const Binary binary(std::move(*elf));
    auto file = examine(binary.elf, member, binary.elf.section(".nv_fatbin") != nullptr ? kQuickLook : 0);
    auto& summary = file.summary;
    summary.path = wheel;
    summary.member = member;
    summary.version = library_version(binary, member);
    summary.symbols_wanted = binary.symbols().counts().wanted;
    summary.symbols_offered = binary.symbols().counts().offered;
    for (const auto& name : binary.elf.needed)
        summary.needed.push_back({.name = name, .found_by = kNotSearched});
    note_given(survey, std::move(file));
}

}  // namespace

void survey_static_library(Survey& survey, const std::string& path, const formats::Region& file) {
    const auto members = formats::static_library_members(file);
    if (!members)
        return note_unreadable(survey, {.path = path, .kind = "archive", .problem = members.error().message});
    Examined whole{{.path = path, .kind = "archive"}};
    for (const auto& member : *members) {
        const auto elf = formats::Elf::open(member.bytes);
        if (!elf) continue;  // compilers' own intermediate code
        whole.summary.cpu = elf->cpu;
        if (!elf->damage.empty()) whole.summary.problem = member.name + ": " + elf->damage;
        whole.code.add(*elf);
        const auto counts = formats::static_symbol_counts(*elf);
        whole.summary.symbols_wanted += counts.wanted;
        whole.summary.symbols_offered += counts.offered;
        if (const auto runtime = embedded_runtime(*elf)) whole.cuda = whole.summary.runtime = runtime->str();
    }
    whole.list_targets();
    note_given(survey, std::move(whole));
}

void survey_fatbin(Survey& survey, const std::string& path, const formats::Region& file) {
    Examined bare{{.path = path, .kind = "fatbin"}};
    bare.code.add(file);
    bare.list_targets();
    note_given(survey, std::move(bare));
}

void survey_wheel(Survey& survey, const std::string& path, const formats::Region& file) {
    const auto entries = formats::zip_directory(file);
    if (!entries)
        return note_unreadable(survey, {.path = path, .kind = "wheel", .problem = entries.error().message});
    const auto listed = survey.snapshot.files.size();
    // A wheel for any system may hold both kinds, and Linux loads no DLL.
    const bool is_for_windows = contains(base_name(path), "-win_") || path.ends_with("-win32.whl") ||
                                std::ranges::none_of(*entries, is_library_name, &formats::ZipEntry::name);
    for (const auto& entry : *entries) {
        const bool is_pe = is_for_windows && (is_dll_name(entry.name) || is_exe_name(entry.name));
        if (!is_pe && !is_library_name(entry.name) && entry.name != "torch/version.py") continue;
        const auto bytes = formats::open_zip_entry(file, entry);
        if (!bytes) {
            note_unreadable(survey, {.path = path, .member = entry.name, .problem = bytes.error().message});
        } else if (is_pe) {
            // Many a wheel for any system holds launchers for Windows.
            survey_pe(survey, {.path = path, .member = entry.name}, *bytes, is_exe_name(entry.name));
        } else if (is_library_name(entry.name)) {
            survey_wheel_library(survey, path, entry.name, *bytes);
        } else {
            note_torch_build(survey, bytes->read(0, 1 << 16), path);
        }
    }
    if (survey.snapshot.files.size() == listed)
        survey.snapshot.files.push_back({.path = path, .kind = "wheel"});
}

}  // namespace cuwhy::inspect
