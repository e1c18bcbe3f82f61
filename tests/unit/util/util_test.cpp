#include <gtest/gtest.h>

#include "util/byte_size.hpp"
#include "util/pattern.hpp"
#include "util/shell.hpp"
#include "util/template.hpp"
#include "util/text.hpp"

namespace cuwhy {
namespace {

TEST(ByteSize, ReadsWhatGpuToolsPrint) {
    EXPECT_EQ(parse_bytes("1.5 GiB"), 1.5 * kGiB);
    EXPECT_EQ(parse_bytes("512MB"), 512 * kMiB);
    EXPECT_EQ(parse_bytes("1,024 bytes"), 1024);
    EXPECT_EQ(parse_bytes("N/A"), std::nullopt);
    EXPECT_EQ(parse_bytes("3 apples"), std::nullopt);
    EXPECT_EQ(format_bytes(15.78 * kGiB), "15.78 GiB");
}

TEST(Text, EditDistanceCountsASwapOnce) {
    EXPECT_EQ(edit_distance("explian", "explain"), 1);
    EXPECT_EQ(edit_distance("", "run"), 3);
}

TEST(Pattern, MatchesInvalidUtf8AndEndsOnEmptyMatches) {
    EXPECT_TRUE(
        Pattern("a.b").found_in("a\xFF"
                                "b"));
    EXPECT_EQ(Pattern("x*").search_all("ab").size(), 3U);
    const Pattern named(R"(sm_(?P<sm>\d+))");
    EXPECT_EQ(named.named(*named.search("for sm_86."), "sm"), "86");
}

TEST(Pattern, NumbersItsNamedGroupsAsRe2Does) {
    const Pattern pattern(R"(\((a)[(][]()][^](](?:b(?P<outer>c(?P<inner>d)))(?i)[\](](?P<last>e))");
    EXPECT_EQ(pattern.error(), "");
    const auto match = pattern.search("(a(]xbcd(E");
    ASSERT_TRUE(match);
    EXPECT_EQ(pattern.named(*match, "outer"), "cd");
    EXPECT_EQ(pattern.named(*match, "inner"), "d");
    EXPECT_EQ(pattern.named(*match, "last"), "E");
    EXPECT_NE(Pattern("[[:alpha:](](?P<after>a)").error(), "");
    EXPECT_NE(Pattern("(?P<two words>a)").error(), "");
}

TEST(Template, NeedsEveryValue) {
    const auto only_a = [](std::string_view name) {
        return name == "a" ? std::optional<std::string>("{b}") : std::nullopt;
    };
    EXPECT_EQ(fill_template("{a} {{x}}", only_a), "{b} {x}");
    EXPECT_EQ(fill_template("{a} {b}", only_a), std::nullopt);
}

TEST(Shell, QuotesOnlyWhatNeedsIt) {
    EXPECT_EQ(shell_quote("torch==2.7.1+cu128"), "torch==2.7.1+cu128");
    EXPECT_EQ(shell_quote("it's $(x)\n"), R"('it'\''s $(x) ')");
    EXPECT_EQ(shell_quote("it's", Shell::powershell), "'it''s'");
    EXPECT_EQ(shell_quote(""), "''");
}

}  // namespace
}  // namespace cuwhy
