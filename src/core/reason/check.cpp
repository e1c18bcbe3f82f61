#include "reason/check.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "knowledge/causes.hpp"
#include "reason/chain.hpp"
#include "reason/infer.hpp"
#include "reason/judges/judges.hpp"

namespace cuwhy::reason {
namespace {

Confidence confidence_alone(const Finding& finding) {
    return finding.firm() ? finding.confidence : std::min(finding.confidence, Confidence::likely);
}

// The extension that a finding is about; null if none.
const Fact* package_of(const Finding& finding, const Facts& facts) {
    for (const auto& fact : finding.support) {
        if (const Fact* package = facts.best("extension.package", fact.subject)) return package;
        const auto name = fact.name.starts_with("package.") ? fact.name.str().substr(8) : fact.subject;
        if (const Fact* package = facts.best("extension.package", "import " + name)) return package;
    }
    return nullptr;
}

// Findings of one cause are one fault, except that each extension needs a fix of its own.
std::string fault_key(const Finding& finding, const Facts& facts) {
    const Fact* package =
        finding.cause == "extension-abi-mismatch" || finding.cause == "extension-arch-missing"
            ? package_of(finding, facts)
            : nullptr;
    return finding.cause.str() + " " + (package != nullptr ? package->value : "");
}

// After the support, so that a fix is written for the GPU at fault; without other files' troubles, so that
// it is not written for those.
void add_context(Diagnosis& diagnosis, const Facts& facts) {
    std::set<std::string> subjects;
    for (const auto& fact : diagnosis.facts) subjects.insert(fact.subject);
    for (const auto& fact : facts) {
        const auto& name = fact.name;
        const bool of_one_load = name.starts_with("extension.") || name.starts_with("symbol.") ||
                                 name.starts_with("library.shadow") || name == "library.missing" ||
                                 name == "library.elsewhere";
        if (!of_one_load || subjects.contains(fact.subject)) diagnosis.facts.add(fact);
    }
}

void add_support(Diagnosis& diagnosis, Fact fact, const Facts& facts) {
    diagnosis.facts.add(fact);
    if (fact.text.empty() && fact.origin != Origin::inferred)
        fact.text = fact.name.str() + " = " + fact.value;
    const auto quoted = diagnosis.evidence.size();
    add_chain(fact, facts, diagnosis);
    // These words are ours already, and need no note on what they show.
    if (fact.origin != Origin::inferred && diagnosis.evidence.size() > quoted)
        diagnosis.evidence.back().note.clear();
}

Diagnosis fault_from(const Finding& finding) {
    Diagnosis diagnosis{
        .cause = finding.cause, .confidence = confidence_alone(finding), .summary = finding.statement};
    {
        const auto* cause = &knowledge::cause_of(finding.cause);
        diagnosis.blame = cause->blame;
        diagnosis.action = cause->action;
    }
    return diagnosis;
}

}  // namespace

Report check(Facts facts) {
    facts = infer(std::move(facts));
    auto findings = judge(facts);
    std::erase_if(findings, [](const Finding& finding) { return finding.cause.empty(); });
    std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
        return confidence_alone(a) > confidence_alone(b);
    });

    Report report;
    std::map<std::string, std::size_t> faults;
    for (const auto& finding : findings) {
        const auto [slot, fresh] = faults.emplace(fault_key(finding, facts), report.diagnoses.size());
        if (fresh) report.diagnoses.push_back(fault_from(finding));
        auto& diagnosis = report.diagnoses[slot->second];
        if (finding.statement != diagnosis.summary) add_step("also, " + finding.statement, diagnosis);
        for (const auto& fact : finding.support) add_support(diagnosis, fact, facts);
    }
    for (auto& diagnosis : report.diagnoses) add_context(diagnosis, facts);
    report.verdict = report.diagnoses.empty() ? Verdict::none : Verdict::diagnosed;
    report.facts = std::move(facts);
    return report;
}

}  // namespace cuwhy::reason
