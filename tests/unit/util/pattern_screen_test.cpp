#include "util/pattern_screen.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "util/pattern.hpp"

namespace cuwhy {
namespace {

TEST(PatternScreen, TurnsAwayATextThatLacksTheLiterals) {
    EXPECT_FALSE(could_match(R"(rank (\d+)\]|task)", "rank ]"));
    EXPECT_FALSE(could_match("(?:a|b)cd.*ef", "ef acd"));
    EXPECT_TRUE(could_match("(?:a|b)cd.*ef", "ACD ef"));
    EXPECT_TRUE(could_match("colou?r(?: code)*", "color"));
    EXPECT_FALSE(could_match("^(?:error|fatal):", "an error: b"));
    EXPECT_TRUE(could_match("^x?(?:error|fatal):", "error: b"));
    EXPECT_TRUE(could_match("(?m:^error)", "an\nerror"));
}

std::string made_of(const std::vector<std::string>& pieces) {
    std::string text;
    for (const auto& piece :
         *rc::gen::resize(8, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))))
        text += piece;
    return text;
}

TEST(PatternScreen, NeverTurnsAwayAMatch) {
    EXPECT_TRUE(rc::check([] {
        for (int round = 0; round < 100; ++round) {
            const auto source =
                made_of({"a",        "B",      "ab",  "1",     "|",       "?",         "*",     "+",
                         "{0,2}",    "{2}",    "{",   "(a|b)", "(?:ab)",  "(?P<n>b1)", "(?i)",  "[a(]",
                         "[]|]",     "[^\\]]", "\\d", "\\b",   "\\.",     "\\x61",     "\\xE0", "\\141",
                         "\\Qa|\\E", ".",      "^",   "$",     "(?m:^a)", "(?:^|b)"});
            const auto text = made_of({"a", "b", "A", "1", ".", "{", "|", "\xC0", " ", "\n"});
            const Pattern pattern(source, Pattern::Case::any);
            // Asking for the error compiles it, after which nothing is screened.
            if (pattern.error().empty() && pattern.found_in(text)) RC_ASSERT(could_match(source, text));
        }
    }));
}

}  // namespace
}  // namespace cuwhy
