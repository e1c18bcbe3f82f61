#include "util/path.hpp"

#include <gtest/gtest.h>

#include "util/shell.hpp"

namespace cuwhy {
namespace {

TEST(Paths, OfWindowsHaveEitherSlashAndADriveOrServerForARoot) {
    EXPECT_EQ(normal_path(R"(C:\a\.\b/..\..\..\c\)"), "C:/c");
    EXPECT_EQ(normal_path(R"(\\nas\share\a\..\b)"), "//nas/share/b");
    EXPECT_EQ(parent_path(R"(C:\a\b\)"), R"(C:\a)");
    EXPECT_EQ(parent_path("C:/a"), "C:/");
    EXPECT_EQ(parent_path("C:/"), "C:/");
    EXPECT_EQ(join_path("C:/a", R"(D:\b)"), R"(D:\b)");
    EXPECT_EQ(join_path(R"(C:\)", "b"), R"(C:\b)");
    EXPECT_EQ(shown_path("C:/a/b"), R"(C:\a\b)");
    EXPECT_TRUE(is_within(R"(c:\Users\me)", "C:/users/"));
    EXPECT_FALSE(is_within(R"(C:\Users2)", "C:/Users"));
}

TEST(Paths, OfLinuxKeepABackslashAsPartOfAName) {
    EXPECT_EQ(normal_path(R"(//a\b/../c\d)"), R"(/c\d)");
    EXPECT_EQ(parent_path(R"(a\b)"), ".");
    EXPECT_EQ(parent_path("/a"), "/");
    EXPECT_EQ(parent_path("/"), "/");
    EXPECT_EQ(shown_path("/a/b"), "/a/b");
    EXPECT_FALSE(is_within("/A/b", "/a"));
}

TEST(Paths, AreQuotedForCmd) {
    EXPECT_EQ(shell_quote(R"(C:\a b\)", Shell::cmd), R"("C:\a b\\")");
    EXPECT_EQ(shell_quote("a&%PATH%", Shell::cmd), R"("a&"^%"PATH"^%"")");
    EXPECT_EQ(shell_quote(R"(a" & b)", Shell::cmd), R"("a"" & b")");
}

}  // namespace
}  // namespace cuwhy
