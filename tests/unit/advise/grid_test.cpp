// No fix or check is shown where it cannot apply: every cause, with every program or message, on every
// platform.
#include <gtest/gtest.h>

#include <set>

#include "advise/advise.hpp"
#include "names/signatures.hpp"
#include "support/inputs.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

struct Site {
    std::string facts;
    std::string never_typed;  // in a command or in code
    std::string never_told;   // in a title
};

// A site with its patterns, which only refer to their sources.
struct Rules {
    explicit Rules(const Site& site)
        : site(site), never_typed(site.never_typed), never_told(site.never_told) {}

    const Site& site;
    Pattern never_typed;
    Pattern never_told;
};

const std::string kLinuxDriver = "ubuntu-drivers|modprobe|dkms|nvidia-bug-report";
const std::string kDesktopDriver = R"(driver (?:to )?\d{3}|update the (?:host's |machine's NVIDIA )?driver)";

const std::string kDesktop = "|gpu.name=RTX 3090|driver.version=535.54.03|torch.version=2.5.1+cu124";

const Site kSites[] = {
    {"os=linux" + kDesktop, R"(\$env:|\.exe\b|jetson|jetpack|rocm)", "JetPack|ROCm"},
    {"os=windows" + kDesktop,
     R"(sudo |export |unset |apt-get|LD_LIBRARY_PATH|^[^(]* && |/dev/|ulimit|^[A-Z_]+=\S+ \w)",
     "LD_LIBRARY_PATH|JetPack|initramfs"},
    {"platform=wsl" + kDesktop, kLinuxDriver + R"(|\$env:|sudo reboot)", "JetPack|nouveau"},
    {"platform=colab" + kDesktop, kLinuxDriver + "|reboot|systemctl isolate", "driver.*reboot"},
    {"platform=slurm" + kDesktop, "sudo |apt-get", "^reboot|update the host's driver"},
    {"platform=docker" + kDesktop, "jetson", "JetPack"},
    {"platform=k3s" + kDesktop, "nvidia-ctk runtime configure", "JetPack"},
    {"installer=uv" + kDesktop, "^python -m pip ", "JetPack"},
    {"installer=conda" + kDesktop, "uv pip", "JetPack"},
    {"gpu.name=Jetson AGX Orin|runtime.version=12.2|driver.cuda=11.4",
     kLinuxDriver + "|download.pytorch.org|x86_64", kDesktopDriver},
    {"gpu.name=GB10|torch.version=2.9.0+cu130", "ubuntu-drivers|x86_64|whl/cu1[12]|jetson", "JetPack"},
    {"gpu.vendor=amd|torch.version=2.8.0+rocm6.4",
     R"(nvidia-|/dev/nvidia|compute-sanitizer|whl/cu|--gpus all|cuda-toolkit|jetson|\[cuda|and-cuda|-cuda1)",
     "JetPack|NVIDIA(?:'s)? driver|nouveau"}};

// The messages of one platform's own tools come from nowhere else.
bool can_happen(const knowledge::Signature* signature, std::string_view facts) {
    static const Pattern also_on_amd(
        "^(?:hip|torch|loader|symbol|shell|vllm|sglang|ggml|llama|ollama|triton)-");
    if (signature == nullptr) return true;
    const auto id = signature->id.view();
    if (contains(facts, "vendor=amd"))
        return also_on_amd.found_in(id) && !contains(id, "cuda") && !contains(id, "driver");
    return !id.starts_with("hip-") && !id.starts_with("jetson-");
}

void check(const knowledge::Cause& cause, const Setup& setup, const Rules& rules,
           std::set<std::string>& faults) {
    static const Pattern for_programmers(
        R"(compute-sanitizer|loss\.item|pycuda|cudaGet|cudaSet|DataLoader\(|\bassert )", Pattern::Case::any);
    const auto fault = [&](bool is_one, const std::string& text) {
        if (is_one)
            faults.insert(cause.name.str() + " with " + std::string(split(rules.site.facts, '|').front()) +
                          ": " + text);
    };
    const auto fixes = fixes_for(cause, setup);
    fault(fixes.empty(), "no fix for " + setup.culprit.application.str() + " " + setup.symptom.str());
    for (const auto& fix : fixes) {
        fault(rules.never_typed.found_in(fix.command) || rules.never_typed.found_in(fix.code),
              fix.title + " / " + fix.command + fix.code);
        fault(rules.never_told.found_in(fix.title), fix.title);
        fault(!setup.culprit.application.empty() &&
                  for_programmers.found_in(fix.title + fix.command + fix.code),
              fix.title);
        fault(!setup.culprit.stock().empty() && contains(fix.title, "compute-sanitizer"), fix.title);
    }
    if (const auto confirm = confirm_for(cause, setup))
        fault(rules.never_typed.found_in(confirm->command), confirm->command);
}

std::string listed(const std::set<std::string>& faults) {
    return join({faults.begin(), faults.end()}, "\n");
}

TEST(Grid, OfCausesProgramsAndPlatforms) {
    std::set<std::string> faults;
    for (const auto& site : kSites) {
        const Rules rules(site);
        for (const auto& program : knowledge::programs()) {
            if (program.fixes.empty() && program.kind != knowledge::ProgramKind::application) continue;
            const auto facts = tests::facts_from(site.facts + "|uses=" + program.name.str(), Origin::printed);
            const cuwhy::Setup setup(facts, {knowledge::find_signature("cuda-unknown-error")});
            for (const auto& cause : knowledge::causes()) check(cause, setup, rules, faults);
        }
    }
    EXPECT_EQ(listed(faults), "");
}

TEST(Grid, OfMessagesAndPlatforms) {
    std::set<std::string> faults;
    for (const auto& site : kSites) {
        const Rules rules(site);
        for (const auto& signature : knowledge::signatures()) {
            if (!can_happen(&signature, site.facts)) continue;
            const auto facts =
                tests::facts_from(site.facts + "|symptom=" + signature.id.str(), Origin::printed);
            const cuwhy::Setup setup(facts, {&signature});
            for (const auto& [cause, odds] : signature.causes)
                check(knowledge::cause_of(cause), setup, rules, faults);
        }
    }
    EXPECT_EQ(listed(faults), "");
}

}  // namespace
}  // namespace cuwhy::advise
