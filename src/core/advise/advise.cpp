#include "advise/advise.hpp"

#include <set>

#include "advise/prescribe/prescribers.hpp"
#include "advise/templates.hpp"
#include "advise/terminal.hpp"

namespace cuwhy::advise {
namespace {

std::vector<Fix> fixes_from(const knowledge::FixTemplate& pattern, const Setup& setup) {
    if (pattern.computed != knowledge::Prescriber::none) return prescribe(pattern.computed, setup);
    const auto title = fill_prose(pattern.title, setup);
    const auto command = fill_command(pattern.command, setup);
    const auto note = fill_prose(pattern.note, setup);
    if (!title || !command || !note) return {};
    // Code is pasted as it is written, so nothing from a log can reach it.
    return {Fix{*title, *command, std::string(pattern.code), *note, pattern.safety, {}}};
}

}  // namespace

std::vector<Fix> fixes_for(const knowledge::Cause& cause, const Setup& setup) {
    std::vector<Fix> fixes;
    std::set<std::string_view> answered_groups;
    for (const auto& pattern : cause.fixes) {
        if (answered_groups.contains(pattern.group) || !pattern.when.holds(setup.facts)) continue;
        const auto made = fixes_from(pattern, setup);
        if (made.empty()) continue;
        fixes.insert(fixes.end(), made.begin(), made.end());
        if (pattern.sufficient) break;
        if (!pattern.group.empty()) answered_groups.insert(pattern.group);
    }
    const Terminal terminal(setup);
    for (auto& fix : fixes) fix.command = terminal.ready(fix.command);
    return fixes;
}

std::optional<Confirm> confirm_for(const knowledge::Cause& cause, const Setup& setup) {
    const auto* check = fitting_check(cause, setup);
    if (check == nullptr) return std::nullopt;
    return Confirm{Terminal(setup).ready(*fill_command(check->command, setup)),
                   *fill_prose(check->expect, setup)};
}

const knowledge::ConfirmTemplate* fitting_check(const knowledge::Cause& cause, const Setup& setup) {
    for (const auto& check : cause.confirms) {
        if (check.when.holds(setup.facts) && fill_command(check.command, setup) &&
            fill_prose(check.expect, setup)) {
            return &check;
        }
    }
    return nullptr;
}

}  // namespace cuwhy::advise
