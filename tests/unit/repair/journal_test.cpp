#include <gtest/gtest.h>

#include "repair/journal_format.hpp"

namespace cuwhy::repair {
namespace {

TEST(JournalFormat, KeepsAnyBytesAndRejectsEveryCut) {
    const std::vector<Change> changes{{Change::Kind::edit, "/a\n\xff", "/s", std::string("\0end\n", 5), ""},
                                      {Change::Kind::move, "/b", "/c", "", ""}};
    const auto bytes = write_entry(changes);
    ASSERT_TRUE(read_entry(bytes));
    EXPECT_EQ(read_entry(bytes)->front().before, changes.front().before);
    EXPECT_EQ(write_entry(*read_entry(bytes)), bytes);
    for (std::size_t size = 0; size < bytes.size(); ++size)
        EXPECT_FALSE(read_entry(bytes.substr(0, size))) << size;
}

}  // namespace
}  // namespace cuwhy::repair
