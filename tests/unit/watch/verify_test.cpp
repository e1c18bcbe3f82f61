#include <gtest/gtest.h>

#include "host/memory_host.hpp"
#include "names/signatures.hpp"
#include "setup/setup.hpp"
#include "support/inputs.hpp"
#include "watch/verify/outcome.hpp"

namespace cuwhy::watch {
namespace {

Facts three_gpus(const std::string& last_name = "A100") {
    Facts facts;
    const char* used[] = {"30 GiB", "20 GiB", "4 MiB"};
    for (int gpu = 0; gpu < 3; ++gpu) {
        facts.add({.name = "gpu.name", .value = gpu == 2 ? last_name : "A100", .place = {.gpu = gpu}});
        facts.add({.name = "gpu.memory.used", .value = used[gpu], .place = {.gpu = gpu}});
    }
    return facts;
}

TEST(Experiments, AnotherGpuIsIdleAlikeAndOurs) {
    const std::pair<host::Variables, std::optional<std::string>> cases[] = {
        {{}, "2,1,0"},
        {{{"CUDA_VISIBLE_DEVICES", "1"}}, "2"},
        {{{"CUDA_VISIBLE_DEVICES", "0,1"}}, std::nullopt},
        {{{"CUDA_VISIBLE_DEVICES", "GPU-8f6e"}}, std::nullopt},
        {{{"CUDA_VISIBLE_DEVICES", "1"}, {"SLURM_JOB_ID", "7"}}, std::nullopt},
        {{{"CUDA_VISIBLE_DEVICES", "1,2"}, {"SLURM_JOB_ID", "7"}}, "2,1"},
    };
    host::MemoryHost host;
    EXPECT_FALSE((Placeholders{host, three_gpus("H100")}.value("another_gpu_first")));
    for (const auto& [variables, expected] : cases) {
        host.environment = variables;
        EXPECT_EQ((Placeholders{host, three_gpus()}.value("another_gpu_first")), expected);
    }
}

TEST(Experiments, FollowTheRankingWithoutRepeatsAndKeepTheDriver) {
    host::MemoryHost host;
    host.add_file("/driver/libcuda.so.1");
    host.add_file("/cuda/libcudnn.so.8");
    host.environment = {{"LD_LIBRARY_PATH", "/driver:/cuda:/mine"}, {"NCCL_P2P_DISABLE", "1"}};
    std::vector<Diagnosis> ranking;
    for (const auto cause : std::initializer_list<CauseId>{"kernel-bug", "nccl-p2p", "library-conflict",
                                                           "index-out-of-range", "jit-cache"})
        ranking.push_back({{.cause = cause, .setup = std::make_shared<cuwhy::Setup>(Facts{})}});
    std::vector<std::string> changes;
    for (const auto& experiment : plan_experiments(ranking, {host, {}, "/a b"}))
        changes.push_back(experiment.describe());
    EXPECT_EQ(changes, (std::vector<std::string>{"CUDA_LAUNCH_BLOCKING=1", "LD_LIBRARY_PATH=/driver:/mine",
                                                 "CUDA_CACHE_PATH='/a b'"}));
}

// A misspelt placeholder would silently drop its experiment.
TEST(Experiments, EachCanBeMadeOnSomeMachine) {
    host::MemoryHost host;
    host.add_file("/driver/libcuda.so.1");
    host.add_file("/cuda/libcudnn.so.8");
    host.environment = {{"LD_LIBRARY_PATH", "/driver:/cuda:/shadow"},
                        {"LD_PRELOAD", "/cuda/libcudnn.so.8"},
                        {"CUDA_VISIBLE_DEVICES", "0"}};
    Facts machine = three_gpus();
    machine.add({"library.shadow.folder", "/shadow"});
    for (const auto& cause : knowledge::causes()) {
        const Diagnosis candidate{
            {.cause = cause.name,
             .setup = std::make_shared<cuwhy::Setup>(tests::facts_from("framework=torch"))}};
        EXPECT_EQ(plan_experiments({candidate}, {host, machine, "/empty"}).size(), cause.experiments.size())
            << cause.name.view();
    }
}

Attempt failing_with(SignatureId signature, CauseId cause) {
    return {{.status = 1},
            {{.failure = Quote{}}, Verdict::diagnosed, {{{.cause = cause, .signature = signature}}}}};
}

TEST(Outcome, AnotherFailureIsACureOnlyIfItComesLater) {
    const knowledge::ExperimentTemplate rules{.rules_out = true};
    const Experiment experiment{{{"library-conflict"}}, &rules, {{"LD_LIBRARY_PATH", ""}}};
    auto at_load = failing_with("live-library-broke", "library-conflict");
    const auto at_kernel = failing_with("live-wrong-result", "hardware-fault");
    EXPECT_EQ(judge_rerun(experiment, at_load, at_kernel).kind, Outcome::Kind::proved);
    EXPECT_EQ(judge_rerun(experiment, at_kernel, at_load).kind, Outcome::Kind::unclear);
    EXPECT_EQ(judge_rerun(experiment, at_load, at_load).kind, Outcome::Kind::disproved);
    at_load.variables = {{"LD_LIBRARY_PATH", "/set/by/a/wrapper"}};
    EXPECT_EQ(judge_rerun(experiment, at_load, at_load).kind, Outcome::Kind::unclear);
}

TEST(Duration, ParsesUnitsAndRefusesTheRest) {
    const std::pair<const char*, int> times[] = {
        {"90", 90'000}, {"1.5s", 1500}, {"10m", 600'000}, {"2h", 7'200'000}, {"20ms", 20}};
    for (const auto& [text, milliseconds] : times)
        EXPECT_EQ(parse_duration(text), Duration(milliseconds)) << text;
    for (const char* text : {"", "0", "-1", "m", "1e9", "10 m", "999999d"})
        EXPECT_FALSE(parse_duration(text)) << text;
}

}  // namespace
}  // namespace cuwhy::watch
