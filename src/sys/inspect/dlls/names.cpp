#include "inspect/dlls/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compat/traits.hpp"
#include "inspect/loader/versions.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {

bool is_dll_name(std::string_view path) {
    const auto name = lower(base_name(path));
    return name.ends_with(".dll") || name.ends_with(".pyd");
}

bool is_exe_name(std::string_view path) {
    return lower(path).ends_with(".exe");
}

std::string name_on_linux(std::string_view path) {
    static const Pattern numbered(R"(^(\w+?)(?:(?:32|64)(?:_\d+)+|_\d+_0)\.dll$)", Pattern::Case::any);
    static const Pattern plain(R"(^(?:nv(cuda)|(torch_cuda(?:_cu)?|nvinfer\w*))\.dll$)", Pattern::Case::any);
    const auto name = base_name(path);
    if (const auto match = numbered.search(name)) return "lib" + std::string((*match)[1]) + ".so";
    const auto match = plain.search(name);
    return match ? "lib" + std::string((*match)[1]).append((*match)[2]) + ".so" : std::string(name);
}

bool is_gpu_dll(std::string_view name) {
    return is_gpu_library(name_on_linux(lower(name))) || lower(name).starts_with("nvjitlink");
}

bool is_driver_dll(std::string_view name) {
    static const auto names =
        words("nvcuda.dll nvml.dll nvcuvid.dll nvapi64.dll nvencodeapi64.dll nvofapi64.dll");
    return std::ranges::count(names, lower(name)) > 0;
}

bool is_redistributed(std::string_view name) {
    return is_vc_runtime(name) || (is_gpu_dll(name) && !is_driver_dll(name)) ||
           lower(name) == "zlibwapi.dll" || lower(name) == "libiomp5md.dll";
}

bool is_part_of_windows(std::string_view name) {
    static const Pattern own(R"(^(?:api|ext)-ms-|^(?:ucrtbase|kernel32|ntdll)\.dll$)", Pattern::Case::any);
    return own.found_in(name);
}

std::string driver_of_dll_version(std::string_view version) {
    const auto number = Version::parse(version).value_or(Version());
    if (number.size() == 2) return std::string(version);
    if (number.size() != 4) return {};
    return fmt::format("{}.{:02}", number.part(2) % 10 * 100 + number.part(3) / 100, number.part(3) % 100);
}

std::string dll_version(const formats::Pe& pe, const std::map<std::string_view, std::uint32_t>& exports) {
    // The toolkit's DLLs are all numbered 6.14.11, and give their release in words.
    static const Pattern in_words(R"(^NVIDIA .*, Version (\d+(?:\.\d+)+))");
    const auto resource = formats::version_resource_of(pe);
    if (resource && resource->file_version.first(3) != Version{6, 14, 11})
        return resource->file_version.str();
    if (resource && !contains(lower(resource->description), "cudnn")) {
        const auto match = in_words.search(resource->description);
        return match ? std::string((*match)[1]) : "";
    }
    // Some parts of cuDNN have no such resource, and older ones all say 6.5.0.
    const auto cudnn = packed_cudnn_version([&](std::string_view symbol) {
        return std::string(exports.contains(symbol) ? pe.at(exports.at(symbol), 4) : "");
    });
    return cudnn ? cudnn->str() : "";
}

std::optional<Version> cuda_of_runtime_dll(std::string_view name) {
    static const Pattern runtime(R"(^cudart(?:32|64)_(1\d|[4-9])(\d?)\.dll$)", Pattern::Case::any);
    const auto match = runtime.search(name);
    if (!match) return std::nullopt;
    const Version cuda{small_number((*match)[1]), small_number((*match)[2])};
    return cuda.first(compat::has_trait("cuda-minors-are-compatible", cuda) ? 1 : 2);
}

}  // namespace cuwhy::inspect
