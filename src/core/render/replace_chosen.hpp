#pragma once

#include <string>
#include <string_view>

#include "util/pattern.hpp"

namespace cuwhy::render {

// Replaces the part of each match that `choose(match, text_before)` returns, unless that is empty.
template <typename Choose>
std::string replace_chosen(std::string_view text, const Pattern& pattern, std::string_view replacement,
                           const Choose& choose) {
    std::string result;
    std::size_t done = 0;
    for (const auto& match : pattern.search_all(text)) {
        const std::string_view part = choose(match, text.substr(0, match[0].data() - text.data()));
        if (part.empty()) continue;
        const auto at = static_cast<std::size_t>(part.data() - text.data());
        result.append(text.substr(done, at - done)).append(replacement);
        done = at + part.size();
    }
    return result.append(text.substr(done));
}

}  // namespace cuwhy::render
