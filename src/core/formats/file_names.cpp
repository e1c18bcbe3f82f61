#include "formats/file_names.hpp"

#include <algorithm>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::formats {

bool may_hold_logs(std::string_view folder_name) {
    const bool is_hidden = folder_name.starts_with('.') && folder_name != "." && folder_name != "..";
    return !is_hidden && folder_name != "site-packages" && folder_name != "node_modules";
}

Named named_as(std::string_view path) {
    // `job.sh.o` is PBS's output, so only its content tells it from an object file.
    constexpr std::string_view kOtherEndings =
        " py pyc pyi c cc cpp cu cuh h hpp js ts rs go java lua jl sh bash bat ps1 slurm sbatch cmake patch "
        "diff "
        "md rst tex toml yaml yml ini cfg lock so a pt pth ckpt bin safetensors npy npz h5 onnx gguf "
        "parquet arrow png jpg jpeg gif svg mp4 wav ";
    constexpr std::string_view kTableEndings = " json jsonl ndjson csv tsv pkl pickle ";
    static const Pattern project_file(
        R"(^(?:(?:readme|licen[cs]e|changelog|faq|notes|todo|(?:[\w-]+[-_])?(?:requirements|constraints)[\w.-]*)(?:\.txt|\.html)?)"
        R"(|dockerfile|makefile|cmakelists\.txt)$)");
    const auto parts = words(path, "/\\");
    const std::string name = lower(base_name(path));
    const auto dot = name.rfind('.');
    const std::string ending = " " + (dot == std::string::npos ? "." : name.substr(dot + 1)) + " ";
    if (contains(" log out err ", ending)) return Named::log;
    // Who packs a hidden folder means it.
    const auto is_installed = [](std::string_view part) {
        return part == ".git" || (!part.starts_with('.') && !may_hold_logs(part));
    };
    if (std::any_of(parts.begin(), parts.end(), is_installed) || contains(kOtherEndings, ending) ||
        (project_file.found_in(name) && !contains(name, "_log")))
        return Named::other;
    return contains(kTableEndings, ending) ? Named::table : Named::log;
}

}  // namespace cuwhy::formats
