#include "render/printable.hpp"

#include <algorithm>

#include "util/text.hpp"
#include "util/utf8.hpp"

namespace cuwhy::render {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr int kEllipsisWidth = 3;

constexpr bool within(char32_t code, char32_t first, char32_t last) {
    return code >= first && code <= last;
}

// wcwidth() would need a UTF-8 locale. These blocks are the ones that logs and paths bring.
int columns_of(char32_t code) {
    if (within(code, 0x300, 0x36F) || within(code, 0xFE00, 0xFE0F)) return 0;
    const bool wide = within(code, 0x1100, 0x115F) || within(code, 0x2E80, 0xA4CF) ||
                      within(code, 0xAC00, 0xD7A3) || within(code, 0xF900, 0xFAFF) ||
                      within(code, 0xFF01, 0xFF60) || within(code, 0x1F300, 0x1FAFF) ||
                      within(code, 0x20000, 0x3FFFD);
    return wide ? 2 : 1;
}

// Drops the rest of a colour code or a window title, whose ESC has been read.
void skip_escape_sequence(std::string_view& text) {
    if (text.starts_with('[')) {
        const auto end =
            std::find_if(text.begin() + 1, text.end(), [](char c) { return c < ' ' || c > '?'; });
        const bool complete = end != text.end() && *end >= '@' && *end <= '~';
        text.remove_prefix(end - text.begin() + (complete ? 1 : 0));
    } else if (text.starts_with(']')) {
        const auto end = text.find_first_of("\a\x1b");
        if (end != std::string_view::npos) text.remove_prefix(end + (text[end] == '\a' ? 1 : 0));
    } else if (text.starts_with('\\')) {
        text.remove_prefix(1);
    }
}

std::string_view first_columns(std::string_view text, int width) {
    std::string_view rest = text;
    while (!rest.empty()) {
        std::string_view after = rest;
        width -= columns_of(take_utf8(after));
        if (width < 0) break;
        rest = after;
    }
    return text.substr(0, text.size() - rest.size());
}

std::string_view last_columns(std::string_view text, int width) {
    for (int excess = columns(text) - width; excess > 0 && !text.empty();)
        excess -= columns_of(take_utf8(text));
    return text;
}

}  // namespace

bool is_unprintable(char32_t code) {
    return code < ' ' || within(code, 0x7F, 0x9F) || code == 0x61C || within(code, 0x200B, 0x200F) ||
           within(code, 0x2028, 0x202E) || within(code, 0x2060, 0x206F) || code == 0xFEFF ||
           within(code, 0xE0000, 0xE007F);
}

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const char32_t code = take_utf8(text);
        if (code == '\x1b') {
            skip_escape_sequence(text);
        } else if (within(code, '\t', '\r')) {
            shown += ' ';
        } else {
            append_utf8(shown, is_unprintable(code) ? kReplacementCharacter : code);
        }
    }
    return shown;
}

std::vector<std::string> printable_lines(std::string_view text) {
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    std::vector<std::string> lines;
    if (text.empty()) return lines;
    for (const auto line : split(text, '\n')) lines.push_back(printable(line));
    return lines;
}

int columns(std::string_view text) {
    int total = 0;
    while (!text.empty()) total += columns_of(take_utf8(text));
    return total;
}

std::string cut_end(std::string_view text, int width) {
    if (columns(text) <= width) return std::string(text);
    return std::string(first_columns(text, width - kEllipsisWidth)).append(kEllipsis);
}

std::string cut_start(std::string_view text, int width) {
    if (columns(text) <= width) return std::string(text);
    return std::string(kEllipsis).append(last_columns(text, width - kEllipsisWidth));
}

std::string cut_middle(std::string_view text, int width) {
    if (columns(text) <= width) return std::string(text);
    const int tail = width / 3;
    return cut_end(text, width - tail).append(last_columns(text, tail));
}

std::vector<std::string> wrap(std::string_view text, int first_width, int later_width) {
    std::vector<std::string> lines(1);
    int used = 0;
    for (const auto word : words(text, " ")) {
        const int needed = columns(word);
        const int width = lines.size() == 1 ? first_width : later_width;
        if (used > 0 ? used + 1 + needed > width : needed > width && needed <= later_width) {
            lines.emplace_back();
            used = 0;
        }
        if (used > 0) lines.back() += ' ';
        lines.back() += word;
        used += needed + (used > 0 ? 1 : 0);
    }
    return lines;
}

}  // namespace cuwhy::render
