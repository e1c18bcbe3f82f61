#include "conclude/next_check.hpp"

#include <algorithm>
#include <map>

#include "advise/advise.hpp"
#include "advise/terminal.hpp"
#include "conclude/unplaced.hpp"

namespace cuwhy::conclude {
namespace {

constexpr double kWorthChecking = 0.03;
constexpr std::string_view kHandBack = "give cuwhy its output together with the log";

// The check whose missing fact bears on the largest share of the candidates.
std::optional<NextCheck> most_wanted_fact(const Report& report) {
    std::map<std::string_view, double> shares;
    std::vector<NextCheck> checks;
    for (const auto& diagnosis : report.diagnoses) {
        if (diagnosis.failure || !diagnosis.confirm || diagnosis.share < kWorthChecking) continue;
        const Facts& facts = diagnosis.setup->facts;
        const auto* check = advise::fitting_check(knowledge::cause_of(diagnosis.cause), *diagnosis.setup);
        if (check == nullptr || check->supplies.empty()) continue;
        if (const Fact* known = facts.best(FactName::read(check->supplies));
            known != nullptr && known->firm())
            continue;
        shares[check->supplies] += diagnosis.share;
        checks.push_back(
            {diagnosis.confirm->command, std::string(check->shows), std::string(check->supplies)});
    }
    if (checks.empty()) return std::nullopt;
    return *std::max_element(checks.begin(), checks.end(), [&](const NextCheck& a, const NextCheck& b) {
        return shares[a.fact] < shares[b.fact];
    });
}

bool worth_looking_here(const Report& report) {
    const auto is_measured = [](const Fact& fact) { return fact.origin == Origin::measured; };
    if (!report.failure || std::any_of(report.facts.begin(), report.facts.end(), is_measured)) return false;
    const auto platform = platform_of(report.facts);
    return !platform.windows() && platform.system != Platform::System::macos && !platform.amd;
}

std::string explain_here(const Report& report) {
    const auto& log = report.failure->place.source;
    const bool is_file = advise::fit_for_command(log) && !log.starts_with('<') && log != "stdin";
    return "cuwhy explain --here" + (is_file ? " " + shell_quote(log) : "");
}

}  // namespace

std::optional<NextCheck> choose_next_check(const Report& report, bool has_cuwhy) {
    const Diagnosis* leader = report.diagnoses.empty() ? nullptr : &report.diagnoses.front();
    if (report.verdict == Verdict::none) return std::nullopt;
    if (leader != nullptr && leader->confidence >= Confidence::certain) return std::nullopt;
    // What holds a pod up is not on this machine, nor in a GPU.
    if (report.facts.has("pod.obstacle")) return std::nullopt;

    auto wanted = most_wanted_fact(report);
    const auto platform = platform_of(report.facts);
    const bool has_machine = leader == nullptr || !is_of_a_pod_without_a_node(*leader);
    if (!wanted && has_machine && !report.facts.has("gpu.name") && !report.facts.holds("phase=building") &&
        !platform.amd && !platform.jetson && (leader == nullptr || leader->blame != Blame::program)) {
        wanted = NextCheck{"nvidia-smi", "the GPU and its driver", "gpu.name"};
    }
    // The machine's state says little about a fault that is likely the program's.
    const bool program =
        leader != nullptr && leader->blame == Blame::program && leader->confidence == Confidence::likely;
    if (has_cuwhy && has_machine && worth_looking_here(report) && !program) {
        std::string why =
            "on the machine that failed, with the job's environment active, this adds what the log lacks";
        if (wanted)
            why += ".\nWhat matters most is " + wanted->why + ", which this shows too:\n" + wanted->command;
        return NextCheck{explain_here(report), why, wanted ? wanted->fact : ""};
    }
    if (wanted) {
        wanted->why = "it shows " + wanted->why + "; " + std::string(kHandBack);
        return wanted;
    }
    if (leader == nullptr || !leader->confirm) return std::nullopt;
    return NextCheck{leader->confirm->command, leader->confirm->expect, ""};
}

}  // namespace cuwhy::conclude
