#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace cuwhy::render {

// A piece of HTML. A string becomes one only by being escaped, so foreign text cannot turn into markup.
class Html {
public:
    Html() = default;
    Html(std::string_view text);
    Html(const std::string& text) : Html(std::string_view(text)) {}
    Html(const char* text) : Html(std::string_view(text)) {}
    // For markup that is part of cuwhy itself.
    static Html trusted(std::string markup);

    Html& operator+=(const Html& more);
    friend Html operator+(Html first, const Html& second) { return std::move(first += second); }
    bool empty() const { return markup_.empty(); }
    const std::string& str() const { return markup_; }

private:
    std::string markup_;
};

using Attributes = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// `selector` is the tag's name, then its classes: "p.note.small". Attributes without a value are left out.
Html tag(std::string_view selector, const Html& content, Attributes attributes = {});
// The same, but nothing if there is no content.
Html tag_if_any(std::string_view selector, const Html& content);

// A link to another site; plain text unless `url` is a web address.
Html outside_link(const Html& content, std::string_view url);
// Text in which pairs of backticks mark code.
Html html_prose(std::string_view text);
// A command or code, with a button that copies it.
Html copyable(std::string_view text);
// A word on a ground whose colour the style sheet picks by the word.
Html badge(std::string_view word);
// Each is nothing without content.
Html html_section(std::string_view heading, const Html& content);
Html folded_section(std::string_view heading, const Html& content);
std::string capitalised(std::string_view text);

}  // namespace cuwhy::render
