// A project's sources against the PyTorch and the nvcc that the GPU needs.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compat/source_edits.hpp"
#include "reason/judges/judges.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using compat::Edit;

// Each kind of edit is named and quoted once.
Finding finding_of(FindingId name, std::string statement, const std::vector<Edit>& edits,
                   Confidence at_most) {
    Finding finding{.name = name, .statement = std::move(statement), .at_most = at_most};
    std::vector<std::string> kinds;
    std::set<Edit::Reason> reasons;
    for (const auto& edit : edits) {
        reasons.insert(edit.reason);
        if (std::ranges::count(kinds, edit.what) > 0) continue;
        kinds.push_back(edit.what);
        finding.support.push_back(edit.line);
    }
    finding.support.front().reasoning = "They have " + join(kinds, "; ") + ".";
    finding.cause = reasons.contains(Edit::Reason::removed) ? CauseId("source-api-removed")
                    : reasons.contains(Edit::Reason::rejected_architecture)
                        ? CauseId("toolkit-mismatch")
                        : CauseId("extension-arch-missing");
    return finding;
}

}  // namespace

void judge_sources(const Setup& setup, Findings& findings) {
    const auto toolchain = compat::planned_toolchain(setup.facts, setup.capabilities());
    if (!toolchain) return;
    // Never certain: a build may leave out a file that it names.
    if (const auto edits = compat::edits_for(setup.facts, *toolchain); !edits.empty()) {
        const auto torch = toolchain->torch ? "PyTorch " + toolchain->torch->str() + " and " : "";
        findings.push_back(finding_of("source-needs-edits",
                                      fmt::format("the project's sources need edits for {}, with {}nvcc {}",
                                                  toolchain->gpu.sm(), torch, toolchain->cuda.str()),
                                      edits, Confidence::likely));
    } else if (const auto later = compat::edits_for_newest_torch(setup.facts, *toolchain); !later.empty()) {
        findings.push_back(
            finding_of("source-needs-older-release",
                       "the project's sources do not build with the newest PyTorch, and no pin "
                       "holds it back",
                       later, Confidence::possible));
    }
}

}  // namespace cuwhy::reason
