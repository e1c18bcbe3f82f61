#pragma once

#include <toml++/toml.h>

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
