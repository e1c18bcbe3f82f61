#include "formats/text/html.hpp"
#include "online/apis.hpp"
#include "util/pattern.hpp"

namespace cuwhy::answers {

std::string text_of_html(std::string_view html) {
    static const Pattern kQuotation(R"((?s)<aside\b.*?</aside>|<blockquote\b.*?</blockquote>)");
    std::string text;
    formats::HtmlText page([&](std::string_view piece) { text += piece; });
    page.write(kQuotation.replace_all(html, ""));
    page.finish();
    return text;
}

}  // namespace cuwhy::answers
