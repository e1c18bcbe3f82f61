#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace cuwhy {

struct ComputeCapability {
    int major = 0;
    int minor = 0;

    // "8.6", "86", "sm_86" or "compute_120"; what follows the number is ignored.
    static std::optional<ComputeCapability> parse(std::string_view text);

    int number() const { return major * 10 + minor; }
    std::string dotted() const { return std::to_string(major) + "." + std::to_string(minor); }
    std::string sm() const { return "sm_" + std::to_string(number()); }
    auto operator<=>(const ComputeCapability&) const = default;
};

}  // namespace cuwhy
