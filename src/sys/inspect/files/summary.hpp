#pragma once

#include "formats/binary/fatbin.hpp"
#include "inspect/loader/system_loader.hpp"

// From what a binary holds to its entry in a snapshot, and to facts.
namespace cuwhy::inspect {

struct Examined {
    FileSummary summary;
    formats::GpuCode code;
    std::string cuda;  // the version that it was built with, as far as it shows

    // Copies the code's targets and damage into the summary.
    void list_targets();
};

// How much code to search for a static CUDA runtime.
inline constexpr std::uint64_t kQuickLook = 2 << 20;
inline constexpr std::uint64_t kFullLook = UINT64_MAX;

// All but `needed` and the symbols.
Examined examine(const formats::Elf& elf, const std::string& path, std::uint64_t look);

// Lists the file, and notes what it needs of a GPU and a driver. `role` is a value of `extension.role`.
void note_extension(Survey& survey, Examined file, const std::string& package, const std::string& role);
// Lists the file, and notes the targets of its ordinary kernels as `fact`.
void note_framework_kernels(Survey& survey, Examined file, const FactName& fact);
void note_framework_kernels(Loaders& loaders, const std::string& path, const FactName& fact);

}  // namespace cuwhy::inspect
