// Drawn in SVG, whose attributes a page's security policy allows where it forbids styles.
#include <fmt/core.h>

#include <algorithm>

#include "render/html/parts.hpp"
#include "render/memory_words.hpp"
#include "util/byte_size.hpp"

namespace cuwhy::render {
namespace {

constexpr double kChartWidth = 1000;
constexpr double kChartHeight = 100;

double share_of(std::int64_t part, std::int64_t whole) {
    return std::clamp(static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1)), 0.0,
                      1.0);
}

Html chart(std::string_view selector, const Html& shapes, std::string_view label) {
    return tag(selector, shapes,
               {{"viewBox", fmt::format("0 0 {} {}", kChartWidth, kChartHeight)},
                {"preserveAspectRatio", "none"},
                {"role", "img"},
                {"aria-label", label}});
}

Html stretch(std::string_view selector, double start, double share) {
    return tag(selector, {},
               {{"x", fmt::format("{:.1f}", start * kChartWidth)},
                {"width", fmt::format("{:.1f}", share * kChartWidth)},
                {"height", fmt::format("{}", kChartHeight)}});
}

Html history_chart(const MemoryUse& use) {
    if (use.history.size() < 2) return {};
    const auto peak = std::ranges::max(use.history);
    std::string points = fmt::format("0,{}", kChartHeight);
    for (std::size_t index = 0; index < use.history.size(); ++index) {
        points += fmt::format(" {:.1f},{:.1f}", kChartWidth * share_of(index, std::ssize(use.history) - 1),
                              kChartHeight * (1 - share_of(use.history[index], peak)));
    }
    points += fmt::format(" {},{}", kChartWidth, kChartHeight);
    const auto label = "What the tensors held, from the first recorded allocation to the last; the top is " +
                       format_bytes(peak);
    return chart("svg.history", tag("polygon.tensors", {}, {{"points", points}}), label) +
           tag("p.soft", label + ".");
}

Html reserve_bar(const MemoryUse& use) {
    if (use.reserved == 0) return {};
    const double tensors = share_of(use.allocated, use.reserved);
    const auto key = [](std::string_view selector, const std::string& text) {
        return tag("li", tag(selector, "") + tag("span", text));
    };
    return chart("svg.bar",
                 stretch("rect.tensors", 0, tensors) +
                     stretch("rect.fragments", tensors, share_of(use.fragmented, use.reserved)),
                 "The reserved memory at the snapshot, as the list below describes it") +
           tag("ul.legend.keys", key("span.key.tensors", "tensors") + key("span.key.fragments", "fragments") +
                                     key("span.key", "cached"));
}

Html holder_list(const MemoryUse& use) {
    Html rows;
    for (const auto& holder : use.holders) {
        const auto where = holder.frame ? describe(*holder.frame) : "";
        rows += tag("li", tag("span", html_prose(line_of(holder)), {{"title", where}}) +
                              tag("span.soft", amount_of(holder)) +
                              chart("svg.bar.thin",
                                    stretch(holder.growth > 0 ? "rect.grows" : "rect.tensors", 0,
                                            share_of(holder.bytes, use.held)),
                                    fmt::format("{:.0f}%", 100 * share_of(holder.bytes, use.held))));
    }
    return tag_if_any("ul.holders", rows);
}

}  // namespace

Html memory_charts(const std::vector<MemoryUse>& memory) {
    Html all;
    for (const auto& use : memory) {
        Html remarks;
        for (const auto& [label, text] : remarks_on(use))
            remarks += tag("li", tag("strong", capitalised(label) + ": ") + html_prose(text));
        all += tag("div.memory", tag("p", tag("strong", headline_of(use))) + history_chart(use) +
                                     holder_list(use) + reserve_bar(use) + tag("ul.plain", remarks));
    }
    return all;
}

}  // namespace cuwhy::render
