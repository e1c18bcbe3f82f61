#include <fmt/core.h>

#include "render/html/parts.hpp"

namespace cuwhy::render {

Html rank_grid(const std::vector<RankGroup>& groups) {
    constexpr std::size_t kMostCells = 4096;
    constexpr std::size_t kMostNumbered = 128;
    constexpr std::size_t kShades = 3;  // in the style sheet
    std::map<int, std::size_t> group_of;
    std::vector<std::string> selectors;
    Html legend;
    for (const auto& group : groups) {
        for (const int rank : group.ranks) group_of.emplace(rank, selectors.size());
        selectors.push_back(group.first_failure
                                ? "span.rank.first"
                                : fmt::format("span.rank.shade{}", selectors.size() % kShades));
        legend +=
            tag("li", tag(selectors.back(), "") +
                          tag("span", tag("strong", describe(group)) +
                                          (group.first_failure ? " failed first: " : ": ") + group.state));
    }
    Html cells;
    std::size_t shown = 0;
    for (const auto& [rank, index] : group_of) {
        if (++shown > kMostCells && !groups[index].first_failure) continue;
        cells += tag(selectors[index], group_of.size() <= kMostNumbered ? std::to_string(rank) : "",
                     {{"title", fmt::format("rank {}", rank)}});
    }
    if (cells.empty()) return {};
    const auto label = fmt::format("{} ranks, as the list below describes them", group_of.size());
    return tag("div.ranks", cells, {{"role", "img"}, {"aria-label", label}}) + tag("ul.legend", legend);
}

}  // namespace cuwhy::render
