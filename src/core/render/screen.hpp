#pragma once

#include <string>
#include <string_view>

#include "render/options.hpp"

namespace cuwhy::render {

enum class Tone { plain, strong, error, warning, good, margin };

// Terminal text, a line at a time. Every argument is made printable, so it may come from a log.
class Screen {
public:
    explicit Screen(const Style& style);

    // "label: text", wrapped, with later lines indented. Either part may be empty.
    void paragraph(std::string_view label, std::string_view text, Tone tone = Tone::strong, int indent = 0);
    // The same under a heading.
    void item(std::string_view label, std::string_view text) { paragraph(label, text, Tone::plain, 2); }
    // An item that is cut rather than wrapped.
    void short_item(std::string_view label, std::string_view text);
    // Wrapped text whose first line starts with `lead`, and whose later lines align with the first.
    void hanging(std::string_view lead, std::string_view text, Tone tone = Tone::plain);
    // A command or code. Never wrapped or cut, so that it can be pasted.
    void verbatim(std::string_view text, int indent = 2);
    // One line as it is given.
    void line(std::string_view lead, Tone tone, std::string_view text = {});
    // At most one in a row, and none at the top.
    void blank_line();

    int width() const { return style_.width; }
    const std::string& str() const { return text_; }

private:
    Style style_;
    std::string text_;
};

}  // namespace cuwhy::render
