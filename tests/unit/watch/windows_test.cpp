#include <gtest/gtest.h>

#include "host/command_line.hpp"
#include "watch/job.hpp"
#include "watch/relay/screen.hpp"

namespace cuwhy::watch {
namespace {

using Lines = std::vector<std::string>;

TEST(Console, RowsThatWereWrappedAreOneLine) {
    EXPECT_EQ(lines_of_rows({"CUDA ou", "t of a ", "memory ", "Next   ", "       ", "last   "}),
              (Lines{"CUDA out of a memory", "Next", "", "last"}));
}

TEST(Console, OnlyWhatCameAfterTheStartIsTheJobs) {
    const Lines before{"> train", "an error", "> cuwhy run"};
    EXPECT_EQ(written_between(before, {"> train", "an error", "> cuwhy run", "new"}).text, "new\n");
    const auto scrolled = written_between(before, {"error", "> cuwhy run", "an error", "end"});
    EXPECT_EQ(scrolled.text, "an error\nend\n");
    EXPECT_TRUE(scrolled.is_whole);
    const auto gone = written_between(before, {"step 9", "end"});
    EXPECT_EQ(gone.text, "step 9\nend\n");
    EXPECT_FALSE(gone.is_whole);
}

TEST(WindowsStatus, IsNamedAndCountsAsItsKindOfCrash) {
    const Ending violation{.status = static_cast<int>(0xC0000005)};
    EXPECT_EQ(violation.fatal_signal(), kSigSegv);
    EXPECT_EQ(violation.crash_name(), "0xC0000005");
    EXPECT_TRUE(Ending{.status = static_cast<int>(0xC0000135)}.failed_to_load());
    EXPECT_EQ(Ending{.status = -1}.describe(), "exited with status -1 (0xFFFFFFFF)");
}

TEST(CommandLine, FollowsMicrosoftsRules) {
    EXPECT_EQ(host::command_line({"a", "b c\\", "", R"(d\"e)", R"(f\g)"}), R"(a "b c\\" "" "d\\\"e" f\g)");
    EXPECT_EQ(*host::batch_command_line({"C:\\a b.bat", "x&y"}), R"(cmd.exe /d /s /c ""C:\a b.bat" "x&y"")");
    EXPECT_FALSE(host::batch_command_line({"a.bat", "%PATH%"}));
}

}  // namespace
}  // namespace cuwhy::watch
