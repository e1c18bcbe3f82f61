#include "advise/advise.hpp"

#include <set>

#include "advise/next_check.hpp"
#include "advise/prescribe/prescribers.hpp"
#include "advise/templates.hpp"
#include "advise/terminal.hpp"

namespace cuwhy::advise {
namespace {

std::vector<Fix> fixes_from(const knowledge::FixTemplate& pattern, const Facts& facts) {
    if (pattern.computed != knowledge::Prescriber::none) return prescribe(pattern.computed, facts);
    const auto title = fill_prose(pattern.title, facts);
    const auto command = fill_command(pattern.command, facts);
    const auto note = fill_prose(pattern.note, facts);
    if (!title || !command || !note) return {};
    // Code is pasted as it is written, so nothing from a log can reach it.
    return {Fix{*title, *command, std::string(pattern.code), *note, pattern.safety, {}}};
}

}  // namespace

std::vector<Fix> fixes_for(const knowledge::Cause& cause, const Facts& facts) {
    std::vector<Fix> fixes;
    std::set<std::string_view> answered_groups;
    for (const auto& pattern : cause.fixes) {
        if (answered_groups.contains(pattern.group) || !pattern.when.holds(facts)) continue;
        const auto made = fixes_from(pattern, facts);
        if (made.empty()) continue;
        fixes.insert(fixes.end(), made.begin(), made.end());
        if (pattern.sufficient) break;
        if (!pattern.group.empty()) answered_groups.insert(pattern.group);
    }
    const Terminal terminal(facts);
    for (auto& fix : fixes) fix.command = terminal.ready(fix.command);
    return fixes;
}

std::optional<Confirm> confirm_for(const knowledge::Cause& cause, const Facts& facts) {
    const auto* check = fitting_check(cause, facts);
    if (check == nullptr) return std::nullopt;
    return Confirm{Terminal(facts).ready(*fill_command(check->command, facts)),
                   *fill_prose(check->expect, facts)};
}

void add_advice(Report& report) {
    for (auto& diagnosis : report.diagnoses) {
        const auto* cause = &knowledge::cause_of(diagnosis.cause);
        const Facts& facts = diagnosis.facts.empty() ? report.facts : diagnosis.facts;
        diagnosis.fixes = fixes_for(*cause, facts);
        diagnosis.confirm = confirm_for(*cause, facts);
    }
    if (!report.next_check) report.next_check = choose_next_check(report);
}

}  // namespace cuwhy::advise
