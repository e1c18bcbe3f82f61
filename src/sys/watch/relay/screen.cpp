#include "watch/relay/screen.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy::watch {

std::vector<std::string> lines_of_rows(const std::vector<std::string>& rows) {
    std::vector<std::string> lines;
    std::size_t padding = std::string::npos;
    for (const auto& row : rows) {
        // One space may be the text's own, between two words.
        const bool goes_on = padding == 0 || (padding == 1 && !row.empty() && row[0] >= 'a' && row[0] <= 'z');
        if (!goes_on) lines.emplace_back();
        const auto used = row.find_last_not_of(' ') + 1;
        lines.back().append(goes_on ? padding : 0, ' ').append(row, 0, used);
        padding = row.size() - used;
    }
    return lines;
}

ScreenText written_between(const std::vector<std::string>& before, const std::vector<std::string>& after) {
    // The most of the earlier lines that are still at the top, where the first may have lost its start.
    auto kept = std::min(before.size(), after.size());
    const auto is_at_top = [&](std::size_t count) {
        const auto first = before.end() - static_cast<std::ptrdiff_t>(count);
        return first->ends_with(after[0]) && std::equal(first + 1, before.end(), after.begin() + 1);
    };
    while (kept > 0 && !is_at_top(kept)) --kept;
    return {join({after.begin() + static_cast<std::ptrdiff_t>(kept), after.end()}, "\n") + "\n",
            kept > 0 || before.empty()};
}

}  // namespace cuwhy::watch
