#include "model/capability.hpp"

#include "model/version.hpp"
#include "util/text.hpp"

namespace cuwhy {

std::optional<ComputeCapability> ComputeCapability::parse(std::string_view text) {
    const std::string lowered = lower(trim(text));
    text = lowered;
    for (const std::string_view prefix : {"sm_", "sm", "compute_"}) {
        if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
    }
    const auto number = !text.empty() && is_digit(text.front()) ? Version::parse(text) : std::nullopt;
    if (!number) return std::nullopt;
    const auto capability = number->size() > 1
                                ? ComputeCapability{number->part(0), number->part(1)}
                                : ComputeCapability{number->part(0) / 10, number->part(0) % 10};
    if (capability.major < 1 || capability.major > 29 || capability.minor > 9) return std::nullopt;
    return capability;
}

}  // namespace cuwhy
