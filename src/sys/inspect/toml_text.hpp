#pragma once

// toml++ 3.3 asserts what bad input, such as `[{`, makes false, though it goes on to report it properly.
// With NDEBUG it has the compiler assume it instead.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy::inspect {

// Throws toml::parse_error, as the library does.
inline toml::table parse_toml(std::string_view text) {
    constexpr std::ptrdiff_t kMostDots = 5000;  // the library recurses once for each part of a key
    toml::source_index number = 0;
    for (const auto line : split(text, '\n')) {
        ++number;
        if (std::ranges::count(line, '.') > kMostDots)
            throw toml::parse_error("a line has more than 5,000 dots", toml::source_position{number, 1});
    }
    return toml::parse(text);
}

}  // namespace cuwhy::inspect
