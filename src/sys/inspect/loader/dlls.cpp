#include "inspect/loader/dlls.hpp"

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

std::string dll_version(const formats::Pe& pe, const std::map<std::string_view, std::uint32_t>& exports) {
    // The toolkit's DLLs are all numbered 6.14.11, and give their release in words.
    static const Pattern in_words(R"(^NVIDIA .*, Version (\d+(?:\.\d+)+))");
    if (const auto resource = formats::version_resource_of(pe)) {
        const auto match = in_words.search(resource->description);
        return match ? std::string((*match)[1]) : resource->file_version.str();
    }
    // Some parts of cuDNN have no such resource.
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
