#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>
#include <set>

#include "names/cues.hpp"
#include "read/job/clock.hpp"
#include "read/job/labels.hpp"
#include "read/log_reader.hpp"
#include "read/prefixes.hpp"
#include "support/inputs.hpp"

namespace cuwhy::read {
namespace {

Evidence read_in_pieces(std::string_view text, std::size_t piece, std::size_t whole_text_limit) {
    LogReader reader("log", whole_text_limit);
    for (std::size_t at = 0; at < text.size(); at += piece) reader.write(text.substr(at, piece));
    return reader.finish();
}

// All but the amount of progress, which a long log counts only as far as matters.
std::set<std::string> digest(const Evidence& evidence) {
    std::set<std::string> lines;
    for (const auto& symptom : evidence.symptoms) {
        lines.insert(symptom.signature.str() + " " + std::to_string(symptom.place.line) + " " +
                     std::to_string(symptom.frames.size()) + " " +
                     std::to_string(symptom.progress_after >= 3) + " " + symptom.text);
    }
    for (const auto& fact : evidence.facts)
        lines.insert(fact.name.str() + "=" + fact.value + " " + std::to_string(fact.place.line));
    return lines;
}

std::string long_traceback() {
    std::string text = "Traceback (most recent call last):\n";
    for (int depth = 0; depth < 30; ++depth)
        text += "  File \"net.py\", line 7, in forward\n    x = self.block(x)\n";
    return text + "RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR\n\n";
}

TEST(LogReader, WindowsEqualParsingEveryLine) {
    const std::vector<std::string> events{
        long_traceback(),
        R"([rank1]: RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 15.78 GiB total capacity;
[rank1]: 1.5 GiB already allocated)

)",
        "\x1b[31mCUDA error:\x1b[0m device-side \x1b[1massert triggered\n\n",
        " 92%|###\r 93%|###Check failed: error == cudaSuccess (8 vs. 0)  invalid device function\r\n\r\n",
        R"(| NVIDIA-SMI 470.1   Driver Version: 470.199.02   CUDA Version: 11.4 |
|====|
|   0  Tesla T4   Off  | 00000000:0A:00.0 Off |
| 29%   43C    P0    58W / 300W |      0MiB / 11019MiB |      1%      Default |
)",
        R"(Traceback (most recent call last):
  File "io.py", line 3, in load
    open(path)
FileNotFoundError: data

)"};
    std::mt19937 random(1);
    for (int trial = 0; trial < 12; ++trial) {
        std::string text;
        for (const auto& event : events) {
            for (std::size_t step = 0, steps = random() % 900; step < steps; ++step)
                text += "step 12 | loss 3.25 | " + std::string(60, '.') + "\n";
            if (random() % 4 != 0) text += event;
        }
        const std::size_t piece = std::vector<std::size_t>{997, 40'000, 70'001, 1U << 20}[trial % 4];
        EXPECT_EQ(digest(read_in_pieces(text, piece, 0)),
                  digest(read_in_pieces(text, text.size() + 1, SIZE_MAX)))
            << "trial " << trial;
    }
}

TEST(LogReader, AnyBytesAreReadAlikeInAnyPieces) {
    EXPECT_TRUE(rc::check([](const std::vector<std::string>& noise) {
        std::string text;
        for (const auto& bytes : noise) text += bytes + "CUDNN_STATUS_BAD_PARAM\n";
        const auto piece = *rc::gen::inRange<std::size_t>(1, 50);
        RC_ASSERT(digest(read_in_pieces(text, piece, kWholeTextLimit)) ==
                  digest(read_in_pieces(text, text.size() + 1, kWholeTextLimit)));
    }));
}

TEST(LogReader, TellsAnEditorsNumbersFromTheStartOfALongText) {
    std::string text;
    for (int number = 1; number <= 9000; ++number)
        text += std::to_string(number) + ": reading the next shard\n";
    text += "9001: RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR\n";
    for (const std::size_t first : {1, 5000, 150'000}) {
        LogReader reader("log", kWholeTextLimit);
        reader.write(std::string_view(text).substr(0, first));
        reader.write(std::string_view(text).substr(first));
        EXPECT_FALSE(reader.finish().symptoms.at(0).place.rank) << first;
    }
}

TEST(LogReader, ALimitThatClipsAnythingSaysSo) {
    std::string posts;
    for (int author = 0; author < 600; ++author)
        posts += "user" + std::to_string(author) + " commented on Mar 4\n";
    std::string versions;
    for (int minor = 0; minor < 70; ++minor)
        versions += "PyTorch version: 2." + std::to_string(minor) + ".0\n";
    const std::pair<std::string, const char*> logs[] = {
        {versions, "values of torch.version"},
        {posts, "so many posts"},
        {tests::repeated("cudaErrorUnknown\n", 101'000), "only some of the later ones were read"},
        {"cudaErrorUnknown" + std::string(100'000, '.') + "\n", "read in pieces"}};
    for (const auto& [log, warning] : logs) {
        const auto warnings = tests::evidence_from(log).warnings;
        ASSERT_EQ(warnings.size(), 1U) << warning;
        EXPECT_TRUE(contains(warnings[0], warning)) << warnings[0];
    }
}

TEST(LogReader, KeepsTheFiguresOfTheLastOfManyRetries) {
    const auto log = tests::repeated("CUDA out of memory. Tried to allocate 2.00 GiB\n", 90) +
                     "CUDA out of memory. Tried to allocate 3.00 GiB\n";
    EXPECT_TRUE(tests::evidence_from(log).facts.holds("memory.requested=3 GiB"));
}

TEST(Cues, OfProseAreWholeWords) {
    const auto has_many_cards = [](std::string_view text) {
        const auto cues = tests::evidence_from(text).cues;
        return std::any_of(cues.begin(), cues.end(), [](const Cue& cue) { return cue.name == "many-cards"; });
    };
    EXPECT_TRUE(has_many_cards("I bought it from a mining rig.\n"));
    EXPECT_FALSE(has_many_cards("I am determining rig sizes.\n"));
    EXPECT_FALSE(has_many_cards("I am mining rigid shapes.\n"));
}

TEST(Clock, KnowsTheYear) {
    constexpr double kDay = 86'400;
    const std::tuple<const char*, const char*, double> rows[] = {
        {"2025-12-31 23:59:00", "2026-01-01T00:10:00", 660},
        {"2025-12-31 23:59:00", "Jan  1 00:10:00 n1 kernel:", 660},
        {"E1231 23:59:00", "E0101 00:10:00", 660},
        {"Jan  1 00:10:00", "Dec 31 23:59:00", -660},
        {"2025-03-04 10:00:00", "[Mon Mar  4 10:00:00 2024]", -365 * kDay},
        {"2025-02-28 10:00:00", "2025-03-01 10:00:00", kDay},
        {"2024-02-28 10:00:00", "Mar  1 10:00:00", 2 * kDay}};
    for (const auto& [from, to, seconds] : rows)
        EXPECT_EQ(seconds_between(clock_in(from).value(), clock_in(to).value()), seconds)
            << from << " to " << to;
}

TEST(Prefixes, StackAndTheInnermostRankWins) {
    const std::string_view text =
        "> 2025-03-04T10:00:01.1Z  3: (Worker pid=71) [rank27]:     | ValueError: x";
    const auto line = unwrap(text);
    EXPECT_EQ(line.message, "ValueError: x");
    EXPECT_EQ(labels_of_line(text, line).rank, 27);
    EXPECT_EQ(unwrap("n2:10:11 [3] init.cc:9 NCCL WARN x").host, "n2");
    EXPECT_TRUE(unwrap("F0304 10:00:01.123456 812 net.cpp:56] Check failed").logged());
    EXPECT_FALSE(unwrap("Note: it fails at 10:00").logged());
}

TEST(Prefixes, OnlyNcclNamesAGpuAfterItsHost) {
    const auto gpu_in = [](std::string_view text) { return labels_of_line(text, unwrap(text)).gpu; };
    EXPECT_EQ(gpu_in("n2:10:11 [3] init.cc:9 NCCL WARN x"), 3);
    EXPECT_EQ(gpu_in("[host n2]: rank 1: bad value in x[7]"), std::nullopt);
}

TEST(LogReader, TakesNoEventFromAStatedFact) {
    const auto evidence = tests::evidence_from("cuwhy-fact: event.process=rank=-5000000 pid=3\n");
    for (const auto& process : evidence.job.processes) EXPECT_EQ(process.pid, 0);
}

TEST(LogReader, CutsNoCommentBeforeAnException) {
    EXPECT_NO_THROW(
        tests::evidence_from("raise %|  # n:1:1 [0] NCCL WARN ValueError: File \"a.py\", line 1\n"));
}

TEST(GpuTable, ReadsEveryLayout) {
    const std::pair<const char*, const char*> tables[] = {
        {"| NVIDIA-SMI 352.63 Driver Version: 352.63 |\n|   0  Tesla K80           Off  | 0000:05:00.0     "
         "Off |     0 |\n"
         "| N/A   34C    P0    56W / 149W |     55MiB / 11519MiB |      0%   E. Process |\n",
         "Tesla K80 55 MiB exclusive"},
        {"|   0  NVIDIA GeForce RTX 3060      WDDM  |   00000000:01:00.0  On |   N/A |\n"
         "|  0%   45C    P8   14W /  170W |     512MiB /  12288MiB |      2%      Default |\n",
         "NVIDIA GeForce RTX 3060 512 MiB default"},
        {"name, memory.used [MiB], compute_mode\nNVIDIA L4, 2048 MiB, Exclusive_Process\n",
         "NVIDIA L4 2 GiB exclusive"}};
    for (const auto& [table, expected] : tables) {
        const auto facts = read_in_pieces(table, 64, kWholeTextLimit).facts;
        EXPECT_EQ(std::string(facts.value("gpu.name")) + " " + std::string(facts.value("gpu.memory.used")) +
                      " " + std::string(facts.value("gpu.compute_mode")),
                  expected);
    }
}

}  // namespace
}  // namespace cuwhy::read
