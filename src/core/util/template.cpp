#include "util/template.hpp"

namespace cuwhy {

std::optional<std::string> fill_template(std::string_view text, const TemplateValues& value_of) {
    std::string result;
    while (!text.empty()) {
        const auto close = text.front() == '{' ? text.find('}') : std::string_view::npos;
        if (text.starts_with("{{") || text.starts_with("}}")) {
            result += text.front();
            text.remove_prefix(2);
        } else if (close != std::string_view::npos) {
            const auto value = value_of(text.substr(1, close - 1));
            if (!value) return std::nullopt;
            result += *value;
            text.remove_prefix(close + 1);
        } else {
            result += text.front();
            text.remove_prefix(1);
        }
    }
    return result;
}

}  // namespace cuwhy
