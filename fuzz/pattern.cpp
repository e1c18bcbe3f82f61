// A pattern on the first line and a text after it: the screen must never turn away what RE2 would match.
#include "util/pattern.hpp"

#include "target.hpp"
#include "util/pattern_screen.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    const auto source = bytes.substr(0, std::min<std::size_t>(bytes.find('\n'), 200));
    const auto text = bytes.substr(std::min(source.size() + 1, bytes.size()));
    if (could_match(source, text)) return;
    const Pattern pattern(source, Pattern::Case::any);
    const Pattern exact(source);
    // Asking for the error compiles it, after which nothing is screened.
    require(!(pattern.error().empty() && pattern.found_in(text)) &&
                !(exact.error().empty() && exact.found_in(text)),
            "what is screened out does not match");
}
