#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace cuwhy {

// std::count_if, with byte-wide counters in fixed strides, which compilers turn into vector code.
template <typename Test>
std::int64_t count_bytes(std::string_view text, Test counts) {
    constexpr std::size_t kLanes = 32;
    constexpr std::size_t kMostRounds = 255;
    std::int64_t total = 0;
    while (text.size() >= kLanes) {
        std::uint8_t lanes[kLanes] = {};
        const auto stride = std::min(text.size() / kLanes, kMostRounds) * kLanes;
        for (std::size_t at = 0; at < stride; at += kLanes) {
#pragma GCC unroll 32
            for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += counts(text[at + lane]) ? 1 : 0;
        }
        for (const auto count : lanes) total += count;
        text.remove_prefix(stride);
    }
    return total + std::count_if(text.begin(), text.end(), counts);
}

// No more values than this lie within the brackets of a text in JSON or YAML.
inline std::int64_t most_bracketed_values(std::string_view text) {
    return count_bytes(text, [](char c) { return c == ',' || c == '[' || c == '{'; });
}

}  // namespace cuwhy
