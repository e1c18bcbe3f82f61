#include "read/prose.hpp"

#include <algorithm>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {

bool looks_like_code(std::string_view text) {
    static const Pattern statement(
        R"(^(?:\d+ +\| +)?(?:(?:\} *)?(?:else )?if ?\(.*[){;]$|(?:el)?if .*:$|except\b.*:$|case \w+:|return\b.*;$)"
        R"(|(?:f?print[fl]?n?|log(?:ger|ging)\.\w+|warnings\.warn)\(|std::c(?:out|err) *<<|#define |// |/\* ))");
    const bool may_be_one = text.ends_with(':') || text.ends_with(';') || text.ends_with(')') ||
                            text.ends_with('{') || text.starts_with('#') || text.starts_with('/');
    return may_be_one && statement.found_in(text);
}

bool looks_like_a_dump(std::string_view line) {
    static const Pattern field(R"(^(?:\t+\w[\w ]*| +\w[\w ]*  ): )");
    static const Pattern base64(R"(^[A-Za-z0-9+/]+=*\s*$)");
    constexpr std::size_t kLongestWord = 60;
    return ((line.starts_with('\t') || line.starts_with(' ')) && field.found_in(line)) ||
           (line.size() >= kLongestWord && !contains(line, " ") && base64.found_in(line));
}

bool lists_settings(std::string_view text) {
    static const Pattern settings(R"((?:\w=[^\s,]*, \w*){3}\w=)");
    return contains(text, "=") && settings.found_in(text);
}

bool is_raise_statement(std::string_view text) {
    return (text.starts_with("raise ") && text.ends_with(')')) ||
           (text.starts_with("assert ") && contains(text, "("));
}

bool opens_with_words(std::string_view text) {
    const auto opening = words(text.substr(0, 120));
    const auto is_foreign = [](char c) { return static_cast<unsigned char>(c) >= 0xE3; };  // CJK, in UTF-8
    if (!opening.empty() && std::any_of(opening[0].begin(), opening[0].end(), is_foreign)) return true;
    const auto is_plain = [](std::string_view word) {
        return word.find_first_of(":/\\[=") == std::string_view::npos;
    };
    return opening.size() >= 3 && is_plain(opening[0]) && is_plain(opening[1]);
}

bool is_personal(std::string_view text) {
    static const Pattern first_person(
        R"((?:^| )(?:I|I'm|I've|[Mm]y|[Oo]ur|me|gives|getting|dies|crashes|whenever) \w| works\b| fine\b|\w\?+$)");
    return first_person.found_in(text.substr(0, 600));
}

std::string_view working_clause(std::string_view text) {
    static const Pattern clause(
        R"((n't |not |never )?\b(?:works?|worked|fine|all good) (?:\w+ )?((?:on|with|under) .*?)(?:[,;:(]|\. |\.$| but | and | while | yet |$))",
        Pattern::Case::any);
    const bool may_have_one = contains(text, "ork") || contains(text, "ine ") || contains(text, "good ");
    const auto match = may_have_one ? clause.search(text) : std::nullopt;
    return match && (*match)[1].empty() ? (*match)[2] : std::string_view{};
}

}  // namespace cuwhy::read
