#include "render/html/markup.hpp"

#include <algorithm>

#include "render/printable.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace cuwhy::render {

Html::Html(std::string_view text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
    std::string cleaned;
    if (!std::all_of(text.begin(), text.end(), is_plain)) text = cleaned = join(printable_lines(text), "\n");
    markup_.reserve(text.size());
    for (const char c : text) {
        switch (c) {
            case '&':
                markup_ += "&amp;";
                break;
            case '<':
                markup_ += "&lt;";
                break;
            case '>':
                markup_ += "&gt;";
                break;
            case '"':
                markup_ += "&quot;";
                break;
            default:
                markup_ += c;
        }
    }
}

Html Html::trusted(std::string markup) {
    Html html;
    html.markup_ = std::move(markup);
    return html;
}

Html& Html::operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
}

Html tag(std::string_view selector, const Html& content, Attributes attributes) {
    const auto name = selector.substr(0, selector.find('.'));
    std::string markup = "<" + std::string(name);
    if (name.size() < selector.size())
        markup += " class=\"" + replace_all(selector.substr(name.size() + 1), ".", " ") + '"';
    for (const auto& [key, value] : attributes) {
        if (!value.empty())
            markup.append(" ").append(key).append("=\"").append(Html(value).str()).append("\"");
    }
    markup.append(">").append(content.str());
    if (name != "input") markup.append("</").append(name).append(">");
    return Html::trusted(std::move(markup));
}

Html tag_if_any(std::string_view selector, const Html& content) {
    return content.empty() ? Html{} : tag(selector, content);
}

Html outside_link(const Html& content, std::string_view url) {
    if (!is_web_address(url)) return content;
    return tag("a", content, {{"href", url}, {"target", "_blank"}, {"rel", "noopener noreferrer"}});
}

Html html_prose(std::string_view text) {
    const auto pieces = split(text, '`');
    if (pieces.size() % 2 == 0) return text;
    Html html;
    for (std::size_t i = 0; i < pieces.size(); ++i) html += i % 2 == 0 ? pieces[i] : tag("code", pieces[i]);
    return html;
}

Html copyable(std::string_view text) {
    if (text.empty()) return {};
    return tag("div.snippet",
               tag("pre", tag("code", text)) + tag("button.copy", "Copy", {{"type", "button"}}));
}

Html badge(std::string_view word) {
    return tag("span.badge", word, {{"data-word", word}});
}

Html html_section(std::string_view heading, const Html& content) {
    return content.empty() ? Html{} : tag("section", tag("h3", heading) + content);
}

Html folded_section(std::string_view heading, const Html& content) {
    return content.empty() ? Html{} : tag("details.fold", tag("summary", heading) + content);
}

// A first word that is a name, such as cuDNN or libcuda.so.1, stays as it is.
std::string capitalised(std::string_view text) {
    std::string result(text);
    const auto word = text.substr(0, text.find_first_of(" ,"));
    const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
    const bool is_name = word == "cuwhy" || word == "nvcc" || word == "torch" || word == "pip";
    if (!word.empty() && !is_name && std::all_of(word.begin(), word.end(), is_small))
        result[0] = static_cast<char>(result[0] - 'a' + 'A');
    return result;
}

}  // namespace cuwhy::render
