#include "render/markdown_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "render/printable.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

std::size_t longest_backtick_run(std::string_view text) {
    std::size_t longest = 0;
    std::size_t run = 0;
    for (const char c : text) {
        run = c == '`' ? run + 1 : 0;
        longest = std::max(longest, run);
    }
    return longest;
}

std::string escape_markdown(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        const bool inside_word =
            i > 0 && i + 1 < text.size() && is_alnum(text[i - 1]) && is_alnum(text[i + 1]);
        if (contains("\\`*[]<>&~|#$", {&c, 1}) || (c == '_' && !inside_word)) result += '\\';
        result += c;
        // A backslash does not stop GitHub from notifying @name or linking #12; a word joiner does.
        if (c == '@' || c == '#') result += "&#8288;";
    }
    return result;
}

}  // namespace

std::string markdown_prose(std::string_view text) {
    const std::string shown(trim(printable(text)));
    const auto parts = split(shown, '`');
    if (parts.size() % 2 == 0 || contains(shown, "``")) return escape_markdown(shown);
    std::string result;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        result += i % 2 == 0 ? escape_markdown(parts[i]) : markdown_code(parts[i]);
    }
    return result;
}

std::string markdown_code(std::string_view text) {
    const std::string shown = printable(text);
    if (shown.empty()) return {};
    const std::string ticks(longest_backtick_run(shown) + 1, '`');
    return fmt::format("{0}{1}{2}{1}{0}", ticks, ticks.size() > 1 ? " " : "", shown);
}

std::string markdown_fence(std::string_view text, std::string_view language) {
    const std::string shown = join(printable_lines(text), "\n");
    if (shown.empty()) return {};
    const std::string ticks(std::max<std::size_t>(3, longest_backtick_run(shown) + 1), '`');
    return fmt::format("{0}{1}\n{2}\n{0}\n\n", ticks, language, shown);
}

std::string markdown_link(std::string_view title, std::string_view url) {
    const bool plain = url.starts_with("https://") && std::all_of(url.begin(), url.end(), [](char c) {
                           return c > ' ' && c <= '~' && !contains("<>()\\`", {&c, 1});
                       });
    if (!plain) return markdown_prose(title) + " " + markdown_code(url);
    return fmt::format("[{}]({})", markdown_prose(title.empty() ? url : title), url);
}

}  // namespace cuwhy::render
