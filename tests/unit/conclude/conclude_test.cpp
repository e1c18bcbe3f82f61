// How sure cuwhy is, and what it tells an operator to do. "Wrong action" is mended with a row here.
#include "conclude/conclude.hpp"

#include <gtest/gtest.h>

#include "names/signatures.hpp"
#include "reason/examine.hpp"
#include "reason/trials.hpp"
#include "setup/setup.hpp"
#include "support/inputs.hpp"

namespace cuwhy::conclude {
namespace {

using enum Confidence;
using reason::Basis;
using reason::Course;
using reason::Ending;
using reason::Inquiry;
using reason::Suspect;

constexpr Basis kSupported{.supported = true};
constexpr Basis kByPrior{};

Suspect suspect_of(CauseId cause, Basis basis, SignatureId signature = "cuda-launch-failure",
                   std::string_view facts = {}) {
    return {{.cause = cause,
             .setup = std::make_shared<Setup>(tests::facts_from(facts)),
             .signature = signature,
             .share = 0.9},
            basis};
}

Inquiry job_with(std::vector<Suspect> suspects,
                 Course course = {.is_one_job = true, .ending = Ending::failed}) {
    return {{.failure = Quote{{.source = "job.log", .host = "n2"}}},
            std::move(suspects),
            false,
            std::move(course)};
}

std::string action_of(const Report& report) {
    if (!report.decision)
        return report.diagnoses.empty() ? "" : std::string(name_of(report.diagnoses[0].action));
    return std::string(
        trim(std::string(name_of(report.decision->action)) + " " + join(report.decision->nodes, " ")));
}

TEST(Confidence, FollowsFromTheBasisAndTheShare) {
    const struct {
        Basis basis;
        double share;
        Confidence expected;
    } rows[] = {
        {kByPrior, 0.99, possible},
        {kSupported, 0.59, possible},
        {kSupported, 0.6, likely},
        {kSupported, 0.99, likely},
        {{.entailed = true, .supported = true}, 0.94, likely},
        {{.entailed = true, .supported = true}, 0.95, certain},
        {{.entailed = true, .supported = true, .tentative = true}, 0.99, possible},
        {{.supported = true, .by_elimination = true}, 0.9, possible},
        {{.supported = true, .only_waited = true}, 0.79, possible},
        {{.supported = true, .only_waited = true}, 0.8, likely},
        {{.is_rival = true}, 0.4, possible},
        {{.found = likely}, 0, likely},
        {{.supported = true, .found = certain}, 0.6, certain},
        {{.proved = true}, 0.01, proved},
    };
    for (const auto& row : rows)
        EXPECT_EQ(confidence_of(row.basis, row.share), row.expected) << "row " << &row - rows;
}

TEST(Confidence, NeedsEvidenceBeyondAMessagesPrior) {
    const std::string error =
        "RuntimeError: CUDA error: CUDA driver version is insufficient for CUDA runtime version\n";
    const auto confidence = [](const std::string& log) {
        return conclude(reason::examine(tests::evidence_from(log))).diagnoses.at(0).confidence;
    };
    EXPECT_EQ(confidence(error), possible);
    EXPECT_EQ(confidence("I use driver 470.82 and torch 2.5.1+cu124.\n" + error), likely);
    EXPECT_EQ(
        confidence(
            "| NVIDIA-SMI 470.82   Driver Version: 470.82   CUDA Version: 11.4 |\ntorch   2.5.1+cu124\n" +
            error),
        certain);
}

TEST(Action, ExcludesANodeOnlyForALikelyFault) {
    const struct {
        Suspect suspect;
        const char* expected;
    } rows[] = {
        {suspect_of("hardware-fault", kSupported), "exclude-node n2"},
        {suspect_of("hardware-fault", kByPrior), "retry"},
        {suspect_of("out-of-memory", kByPrior), "fix-program"},
        {suspect_of("nccl-network", kSupported, "torch-collective-timeout", "job.straggler=lost"),
         "exclude-node n2"},
        {suspect_of("ranks-out-of-step", kByPrior, "torch-collective-timeout", "job.straggler=lost"),
         "retry"},
        {suspect_of("driver-too-old", kSupported, "cuda-insufficient-driver", "job.lone_node=n2"),
         "exclude-node n2"},
        {suspect_of("driver-too-old", kByPrior, "cuda-insufficient-driver", "job.lone_node=n2"), "retry"},
        {suspect_of("driver-too-old", kSupported, "cuda-insufficient-driver"), "fix-environment"},
    };
    for (const auto& row : rows)
        EXPECT_EQ(action_of(conclude(job_with({row.suspect}))), row.expected) << "row " << &row - rows;
}

TEST(Action, WithoutADiagnosisFollowsFromHowTheJobEnded) {
    using enum Stop::Reason;
    const std::pair<Course, const char*> rows[] = {
        {{}, ""},
        {{.ending = Ending::failed, .first_error = "KeyError: 'label'"}, "fix-program"},
        {{.ending = Ending::failed, .first_error = "ModuleNotFoundError: yaml"}, "fix-environment"},
        {{.ending = Ending::failed, .first_error = "OSError: [WinError 193] %1"}, "fix-environment"},
        {{.ending = Ending::failed, .first_error = "Error: exit status 0xc0000139"}, "fix-environment"},
        {{.ending = Ending::failed, .first_error = "OSError: Stale file handle"}, "retry"},
        {{.ending = Ending::killed}, "retry"},
        {{.stop = Stop{.reason = time_limit}}, "retry"},
        {{.stop = Stop{.reason = cancelled}}, ""},
        {{.stop = Stop{.reason = node_failed, .failed_nodes = "n[3-4]"}}, "exclude-node n3 n4"},
    };
    for (const auto& row : rows)
        EXPECT_EQ(action_of(conclude(job_with({}, row.first))), row.second) << "row " << &row - rows;
}

TEST(Action, OfAFleetOrAHealthCheckIgnoresPossibleFaults) {
    Inquiry fleet{.suspects = {suspect_of("hardware-fault", {.found = likely}),
                               suspect_of("hardware-fault", {.found = possible}),
                               suspect_of("jit-cache", {.found = certain})}};
    for (std::size_t node = 0; node < fleet.suspects.size(); ++node)
        fleet.suspects[node].account.hosts = {"n" + std::to_string(node)};
    EXPECT_EQ(action_of(conclude(fleet)), "exclude-node n0");
    EXPECT_EQ(conclude(fleet, {.only_drains = true}).diagnoses.size(), 1U);
}

TEST(NextCheck, AndRivalsAreGivenOnlyWhileInDoubt) {
    const auto rival = suspect_of("kernel-bug", {.is_rival = true});
    auto inquiry = job_with({suspect_of("jit-cache", kByPrior), rival});
    const Report doubtful = conclude(inquiry);
    EXPECT_EQ(doubtful.diagnoses.size(), 2U);
    EXPECT_EQ(doubtful.next_check.value().command, "cuwhy explain --here job.log");
    EXPECT_FALSE(
        contains(conclude(inquiry, {.has_cuwhy = false}).next_check.value().command, "cuwhy explain"));

    reason::admit_proof(rival.account, "It went away.", inquiry);
    const Report settled = conclude(inquiry);
    ASSERT_EQ(settled.diagnoses.size(), 1U);
    EXPECT_EQ(settled.diagnoses[0].confidence, proved);
    EXPECT_EQ(action_of(settled), "fix-program");
    EXPECT_FALSE(settled.next_check || settled.diagnoses[0].confirm);
}

TEST(LiveCheck, ABrokenRungLeadsAndIsAsSureAsTheFilesMadeIt) {
    Inquiry machine{.suspects = {suspect_of("host-memory", {.found = certain}),
                                 suspect_of("jit-cache", {.found = likely})}};
    reason::admit_broken_rung(
        job_with({suspect_of("jit-cache", kByPrior), suspect_of("kernel-bug", {.is_rival = true})}), machine);
    const Report report = conclude(machine);
    ASSERT_EQ(report.diagnoses.size(), 2U);
    EXPECT_EQ(report.diagnoses[0].confidence, likely);
    EXPECT_TRUE(report.diagnoses[0].reasoning.back().starts_with("It may also be that a custom kernel"));
}

}  // namespace
}  // namespace cuwhy::conclude
