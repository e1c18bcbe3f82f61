#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "host/memory_host.hpp"
#include "host/rooted_host.hpp"
#include "util/path.hpp"

namespace cuwhy::host {
namespace {

enum class Side { disk, twin, image };

// Lays the same tree out on disk, in the twin and in an image, so that the three cannot drift apart.
class EveryHost : public testing::TestWithParam<Side> {
protected:
    void SetUp() override {
        ASSERT_NE(mkdtemp(scratch_.data()), nullptr);
        scratch_ = *real().real_path(scratch_);
        twin_.user = getuid();
        image_ = std::make_unique<RootedHost>(real(), scratch_);
        folder("top");
        file("top/text", "hello", 0640);
        link("near", "top/text");
        link("far", at("top"));
        link("loop", "loop");
        link("dangling", "nowhere");
    }
    void TearDown() override { ASSERT_TRUE(real().run({{"rm", "-rf", scratch_}})); }

    std::string at(const std::string& name) const {
        return (GetParam() == Side::image ? "" : scratch_) + "/" + name;
    }
    const Host& host() const {
        if (GetParam() == Side::twin) return twin_;
        return GetParam() == Side::disk ? real() : *image_;
    }
    void folder(const std::string& name, unsigned mode = 0755) {
        twin_.add_folder(at(name), mode);
        mkdir((scratch_ + "/" + name).c_str(), mode);
    }
    void file(const std::string& name, const std::string& content, unsigned mode) {
        twin_.add_file(at(name), content, mode);
        std::ofstream(scratch_ + "/" + name) << content;
        chmod((scratch_ + "/" + name).c_str(), mode);
    }
    void link(const std::string& name, const std::string& target) {
        twin_.add_link(at(name), target);
        ASSERT_EQ(symlink(target.c_str(), (scratch_ + "/" + name).c_str()), 0);
    }

private:
    std::string scratch_ = testing::TempDir() + "cuwhy-XXXXXX";
    MemoryHost twin_;
    std::unique_ptr<RootedHost> image_;
};
INSTANTIATE_TEST_SUITE_P(Hosts, EveryHost, testing::Values(Side::disk, Side::twin, Side::image));

TEST_P(EveryHost, FollowsLinks) {
    const auto info = host().stat(at("near"));
    ASSERT_TRUE(info);
    EXPECT_EQ(info->size, 5U);
    EXPECT_EQ(info->mode, 0640U);
    EXPECT_EQ(info->inode, host().stat(at("far/text"))->inode);
    EXPECT_EQ(*host().real_path(at("far/../near")), at("top/text"));
    EXPECT_EQ(*host().read_link(at("dangling")), "nowhere");
    EXPECT_EQ(host().read_link(at("top")).error().code, EINVAL);
}

TEST_P(EveryHost, TellsAbsentFromUnreadable) {
    EXPECT_TRUE(absent(host().stat(at("dangling")).error()));
    EXPECT_TRUE(absent(host().stat(at("top/text/below")).error()));
    EXPECT_EQ(host().stat(at("loop")).error().code, ELOOP);
    EXPECT_EQ(host().read(at("top")).error().code, EISDIR);
    EXPECT_EQ(host().open(at("top")).error().code, EISDIR);
    EXPECT_EQ(host().access(at("near"), Access::execute).error().code, EACCES);
    folder("shut", 0);
    EXPECT_EQ(host().stat(at("shut/inside")).error().code, getuid() == 0 ? ENOENT : EACCES);
    EXPECT_EQ(static_cast<bool>(host().access(at("shut"), Access::write)), getuid() == 0);
}

TEST_P(EveryHost, ListsInOrder) {
    const auto entries = host().list(at(""));
    std::string seen;
    for (const auto& entry : *entries) seen += entry.name + (entry.kind == Kind::link ? "@ " : "/ ");
    EXPECT_EQ(seen, "dangling@ far@ loop@ near@ top/ ");
}

TEST_P(EveryHost, ReadsInEveryWay) {
    const std::string large = std::string(700'000, 'x') + "end";
    file("large", large, 0600);
    EXPECT_EQ(*host().read(at("large")), large);
    EXPECT_EQ(host().read(at("large"), 1000).error().code, EFBIG);
    const auto random = host().open_random(at("large"));
    EXPECT_EQ(*(*random)->read_at(699'999, SIZE_MAX), "xend");
    EXPECT_EQ(*(*random)->read_at(UINT64_MAX, 4), "");
    auto input = host().open(at("large"));
    EXPECT_EQ(input->size, large.size());
    std::string streamed;
    for (auto piece = input->bytes->next(); !piece->empty(); piece = input->bytes->next()) streamed += *piece;
    EXPECT_EQ(streamed, large);
}

TEST(RealHost, ReadsFilesThatClaimToBeEmpty) {
    EXPECT_TRUE(real().read("/proc/self/status")->starts_with("Name:"));
    EXPECT_FALSE(real().read("/dev/zero"));
}

TEST(RealHost, CapturesAChild) {
    const auto outcome =
        real().run({{"sh", "-c", "echo $NEW-$HOME; echo no >&2; exit 3"}, {{"NEW", "a"}, {"HOME", {}}}});
    EXPECT_EQ(outcome->out, "a-\n");
    EXPECT_EQ(outcome->err, "no\n");
    EXPECT_EQ(outcome->status, 3);
    EXPECT_EQ(real().run({{"sh", "-c", "kill -9 $$"}})->signal, SIGKILL);
    EXPECT_TRUE(absent(real().run({{"/no/such/program"}}).error()));
}

TEST(RealHost, StopsAChildAtItsLimits) {
    const auto outcome = real().run({{"yes"}, {}, std::chrono::milliseconds(500), 4});
    EXPECT_TRUE(outcome->timed_out);
    EXPECT_EQ(outcome->out, "y\ny\n");
}

TEST(Paths, AreHandledAsText) {
    EXPECT_EQ(normal_path("/a//b/./../../../c/"), "/c");
    EXPECT_EQ(normal_path("../a/.."), "..");
    EXPECT_EQ(parent_path("/a"), "/");
    EXPECT_EQ(join_path("a", "/b"), "/b");
    EXPECT_TRUE(is_within("/a/b", "/a/"));
    EXPECT_FALSE(is_within("/ab", "/a"));
}

}  // namespace
}  // namespace cuwhy::host
