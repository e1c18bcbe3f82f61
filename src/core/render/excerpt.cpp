#include "render/excerpt.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "render/outline.hpp"
#include "render/printable.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

constexpr std::size_t kFailureRows = 3;
constexpr std::size_t kAllRows = 100;

std::vector<std::string> quote_rows(std::string_view text, int width, std::size_t limit) {
    const std::string shown(trim(printable(text)));
    if (columns(shown) <= width) return {shown};
    if (limit == 1) {
        // A table's padding goes first. Of a path, the end tells most.
        const std::string tight = wrap(shown, columns(shown), 0).front();
        const bool path = tight.starts_with("File \"") || tight.starts_with('/');
        return {path ? cut_start(tight, width) : cut_middle(tight, width)};
    }
    auto rows = wrap(shown, width, width);
    if (rows.size() > limit) {
        rows[limit - 1] += " " + join({rows.begin() + static_cast<std::ptrdiff_t>(limit), rows.end()}, " ");
        rows[limit - 1] = cut_end(rows[limit - 1], width);
        rows.resize(limit);
    }
    for (auto& row : rows) row = cut_start(row, width);
    return rows;
}

}  // namespace

void write_excerpt(Screen& screen, const std::vector<Quote>& quotes, const Quote* failure, bool whole_lines) {
    std::size_t digits = 2;
    for (const auto& quote : quotes) digits = std::max(digits, std::to_string(quote.place.line).size());
    const std::string margin(digits, ' ');
    const int width = screen.width() - static_cast<int>(digits) - 3;

    std::string heading;
    for (const auto& quote : quotes) {
        const bool beside_failure = failure != nullptr && same_page(failure->place, quote.place);
        Place place = beside_failure ? failure->place : quote.place;
        if (!beside_failure) place.line = 0;
        if (const std::string where = printable(describe(place)); where != heading && !where.empty()) {
            screen.line(margin + "--> ", Tone::margin, cut_start(where, width - 1));
            heading = where;
        }
        const bool is_failure = failure != nullptr && same_line(*failure, quote);
        const std::size_t limit = whole_lines                           ? kAllRows
                                  : is_failure || quote.place.line == 0 ? kFailureRows
                                                                        : 1;
        std::string number = quote.place.line > 0 ? std::to_string(quote.place.line) : "";
        for (const auto& row : quote_rows(quote.text, width, limit)) {
            if (!row.empty()) screen.line(fmt::format("{:>{}} | ", number, digits), Tone::margin, row);
            number.clear();
        }
        if (!quote.note.empty()) screen.hanging(margin + " = ", quote.note, Tone::margin);
    }
}

}  // namespace cuwhy::render
