#pragma once

#include <string>
#include <string_view>

// Foreign text as Markdown that shows it and does nothing else.
namespace cuwhy::render {

// One line. Pairs of backticks stay code; no image, tag, mention or link with other words than its address
// can form.
std::string markdown_prose(std::string_view text);
std::string markdown_code(std::string_view text);
// A block whose fence is longer than any inside it, and a blank line. Empty for an empty text.
std::string markdown_fence(std::string_view text, std::string_view language);
std::string markdown_link(std::string_view title, std::string_view url);

}  // namespace cuwhy::render
