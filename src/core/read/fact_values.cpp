#include "read/fact_values.hpp"

#include "compat/kernels.hpp"
#include "model/version.hpp"
#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kLongestValue = 400;

std::optional<std::string> cuda_version(std::string_view value) {
    if (lower(value) == "none") return "none";
    auto version = Version::parse(value);
    if (!version) return std::nullopt;
    const int number = version->part(0);
    if (number == 0) return "0";
    if (version->size() == 1 && number >= 1000) version = Version{number / 1000, number % 1000 / 10};
    if (version->size() == 1 && number >= 60 && number < 1000) version = Version{number / 10, number % 10};
    if (version->part(0) < 4 || version->part(0) > 19) return std::nullopt;
    // Minors have one digit, so 9.20 is 9.2.
    const int minor = version->part(1) > 9 ? version->part(1) / 10 % 10 : version->part(1);
    return version->size() == 1 ? version->str() : Version{version->part(0), minor}.str();
}

std::optional<std::string> cudnn_version(std::string_view value) {
    auto version = Version::parse(value);
    if (!version) return std::nullopt;
    const int number = version->part(0);
    if (number >= 90000) version = Version{number / 10000, number / 100 % 100, number % 100};
    if (number >= 1000 && number < 10000) version = Version{number / 1000, number / 100 % 10, number % 100};
    return version->part(0) >= 2 && version->part(0) <= 9 ? std::optional(version->first(3).str())
                                                          : std::nullopt;
}

}  // namespace

std::optional<std::string> canonical_value(knowledge::FactType type, std::string_view value) {
    using enum knowledge::FactType;
    value = trim(value.substr(0, kLongestValue));
    if ((type == version || type == driver) && value.ends_with('.')) value.remove_suffix(1);
    switch (type) {
        case cuda:
            return cuda_version(value);
        case cudnn:
            return cudnn_version(value);
        case capability: {
            const auto gpu = ComputeCapability::parse(value);
            return gpu ? std::optional(gpu->dotted()) : std::nullopt;
        }
        case archs: {
            const auto kernels = compat::KernelSet::parse(value);
            return kernels.empty() ? std::nullopt : std::optional(kernels.str());
        }
        case bytes:
        case usage: {
            const auto size = parse_bytes(value);
            return size ? std::optional(format_bytes(*size)) : std::nullopt;
        }
        case driver: {
            const int branch = Version::parse(value).value_or(Version{}).part(0);
            return branch >= 200 && branch <= 999 ? std::optional(std::string(value)) : std::nullopt;
        }
        default:
            return std::string(value);
    }
}

FactName canonical_name(const FactName& name) {
    if (!name.starts_with("package.")) return name;
    const auto package = FactName::read(replace_all(lower(name), "_", "-"));
    if (package == "package.torch" || package == "package.pytorch") return "torch.version";
    if (package == "package.tensorflow" || package == "package.tensorflow-gpu") return "tensorflow.version";
    if (package == "package.jax") return "jax.version";
    return package == "package.tensorrt" ? "tensorrt.version" : package;
}

}  // namespace cuwhy::read
