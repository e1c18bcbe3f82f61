#include "render/screen.hpp"

#include <algorithm>

#include "render/printable.hpp"

namespace cuwhy::render {
namespace {

constexpr int kNarrowest = 40;

std::string_view colour_code(Tone tone) {
    switch (tone) {
        case Tone::strong:
            return "\x1b[1m";
        case Tone::error:
            return "\x1b[1;31m";
        case Tone::warning:
            return "\x1b[1;33m";
        case Tone::good:
            return "\x1b[1;32m";
        case Tone::margin:
            return "\x1b[36m";
        case Tone::plain:
            break;
    }
    return {};
}

}  // namespace

Screen::Screen(const Style& style) : style_{std::max(style.width, kNarrowest), style.colour} {}

void Screen::line(std::string_view lead, Tone tone, std::string_view text) {
    const auto code = style_.colour ? colour_code(tone) : std::string_view{};
    text_.append(code).append(printable(lead)).append(code.empty() ? "" : "\x1b[0m").append(printable(text));
    while (text_.ends_with(' ')) text_.pop_back();
    text_ += '\n';
}

void Screen::paragraph(std::string_view label, std::string_view text, Tone tone, int indent) {
    const std::string lead = std::string(indent, ' ') + (label.empty() ? "" : printable(label) + ":");
    const std::string later(label.empty() ? indent : indent + 2, ' ');
    const std::string_view gap = label.empty() ? "" : " ";
    const auto lines =
        wrap(printable(text), width() - columns(lead) - columns(gap), width() - columns(later));
    line(lead, tone, std::string(gap) + lines.front());
    for (std::size_t i = 1; i < lines.size(); ++i) line(later, Tone::plain, lines[i]);
}

void Screen::short_item(std::string_view label, std::string_view text) {
    const std::string whole = printable(label) + (text.empty() ? "" : ": ") + printable(text);
    line("  ", Tone::plain, cut_end(whole, width() - 2));
}

void Screen::hanging(std::string_view lead, std::string_view text, Tone tone) {
    const int used = columns(printable(lead));
    const auto lines = wrap(printable(text), width() - used, width() - used);
    line(lead, tone, lines.front());
    for (std::size_t i = 1; i < lines.size(); ++i) line(std::string(used, ' '), Tone::plain, lines[i]);
}

void Screen::verbatim(std::string_view text, int indent) {
    for (const auto& row : printable_lines(text)) line(std::string(indent, ' '), Tone::plain, row);
}

void Screen::blank_line() {
    if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

}  // namespace cuwhy::render
