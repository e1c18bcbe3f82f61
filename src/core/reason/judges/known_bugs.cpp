// The defects of single releases, from knowledge/tables/known-bugs.tsv.
#include <fmt/core.h>

#include <algorithm>

#include "knowledge/tables.hpp"
#include "reason/judges/judges.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

// `cell` is a comma-separated list; an empty one allows anything.
template <typename Test>
bool allows(knowledge::Cell cell, Test matches) {
    const auto options = words(cell.text(), ",");
    return options.empty() || std::any_of(options.begin(), options.end(), matches);
}

bool version_among(knowledge::Cell cell, const std::optional<Version>& version) {
    return allows(
        cell, [&](std::string_view series) { return version && version->within(*Version::parse(series)); });
}

}  // namespace

void judge_known_bugs(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.facts;
    for (const auto& bug : knowledge::known_bugs_table()) {
        const auto names = facts.all("gpu.name");
        const auto is_this_gpu = [&](std::string_view model) {
            const auto is_named = [&](const Fact* name) {
                const auto parts = words(name->value, " -");
                return std::count(parts.begin(), parts.end(), model) > 0;
            };
            return (names.empty() && setup.gpus.empty()) || facts.holds("gpu.architecture", model) ||
                   std::any_of(names.begin(), names.end(), is_named);
        };
        const bool applies =
            allows(bug.signatures, [&](std::string_view id) { return facts.holds("symptom", id); }) &&
            version_among(bug.versions, facts.version(FactName::read(bug.fact.raw))) &&
            (!facts.has("torch.cuda") || version_among(bug.cuda, facts.version("torch.cuda"))) &&
            allows(bug.gpus, is_this_gpu);
        if (!applies) continue;
        findings.push_back({"release-has-this-bug", fmt::format("{}; {}", bug.defect.raw, bug.remedy.raw),
                            support_of({facts.best(FactName::read(bug.fact.raw)), facts.best("gpu.name")}),
                            "known-bug", Confidence::likely});
    }
}

}  // namespace cuwhy::reason
