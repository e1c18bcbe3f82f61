#include "reason/judges/judges.hpp"

#include <gtest/gtest.h>

#include "knowledge/rules.hpp"
#include "support/inputs.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

// The causes that are at least likely for `name=value;name=value`, all printed by a tool.
std::string predicted(std::string_view description) {
    std::vector<std::string> causes;
    for (const auto& finding :
         judge(Setup(tests::facts_from(replace_all(description, ";", "|"), Origin::printed)))) {
        if (!finding.cause.empty() && finding.at_most >= Confidence::likely)
            causes.push_back(finding.cause.str());
    }
    return join(causes, " ");
}

TEST(Judges, PredictFromVersions) {
    const std::pair<const char*, const char*> rows[] = {
        {"torch.version=2.5.1+cu124;gpu.name=RTX 5090", "gpu-too-new"},
        {"torch.version=2.8.0+cu128;gpu.name=GTX 1080 Ti", "gpu-too-old"},
        {"torch.version=2.5.1+cu124;gpu.name=RTX 4090;driver.version=535.104", ""},
        {"torch.version=2.5.1+cu124;gpu.name=RTX 3090;driver.version=470.199", "driver-too-old"},
        {"torch.version=1.7.1+cu110;gpu.name=RTX 3090", ""},
        {"torch.version=1.13.1+cu117;gpu.name=RTX 4090", ""},
        {"torch.version=1.1.0;torch.cuda=9.0;gpu.name=RTX 2080", "gpu-too-new"},
        {"torch.version=2.1.0+cpu", ""},
        {"torch.version=2.1.0+cpu;gpu.name=RTX 3060", "cpu-only-build"},
        {"cudnn.version=9.12.0;gpu.name=Tesla V100", "gpu-too-old"},
        {"cudnn.version=8.0.5;cudnn.compiled=8.1.0", "library-conflict"},
        {"cudnn.version=8.9.7;cudnn.compiled=8.1.0", ""},
        {"tensorflow.version=2.12.0;os=windows", "cpu-only-build"},
        {"tensorflow.version=2.12.0;os=windows;platform=wsl", ""}};
    for (const auto& [facts, causes] : rows) EXPECT_EQ(predicted(facts), causes) << facts;
}

}  // namespace
}  // namespace cuwhy::reason
