#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The scripts that compile a project's CUDA code, read as text.
namespace cuwhy::inspect {

enum class BuildLanguage { python, cmake, make, shell };

// By the file's name.
std::optional<BuildLanguage> build_language_of(std::string_view path);

struct BuildLine {
    std::string text;          // without its comment
    bool conditional = false;  // under a test of anything but whether there is CUDA
};

// One for each line of the text.
std::vector<BuildLine> read_build_file(std::string_view text, BuildLanguage language);

struct ArchitectureLine {
    std::size_t index = 0;
    std::string names;  // "sm_60 compute_60"
};

// Empty unless the file's architectures are the same on every machine.
std::vector<ArchitectureLine> fixed_architectures(const std::vector<BuildLine>& lines);

}  // namespace cuwhy::inspect
