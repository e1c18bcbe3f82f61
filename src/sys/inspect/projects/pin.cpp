#include "inspect/projects/pin.hpp"

#include <algorithm>

#include "compat/pep440.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {

std::optional<Pin> pin_of(const Pins& pins, std::string_view names) {
    const auto spellings = words(names);
    std::optional<Requirement> all;
    std::string indexes;
    for (const auto& one : pins.packages) {
        if (std::ranges::count(spellings, one.name) == 0) continue;
        if (all && in_conflict(*all, one)) {  // a later install, or an override
            all.reset();
            indexes.clear();
        }
        indexes += one.index + " ";
        if (one.versions.empty() || (all && contains(all->versions + ",", one.versions + ","))) continue;
        const auto versions = all ? all->versions + "," + one.versions : one.versions;
        if (!all || one.versions.starts_with("==")) all = one;  // the line that decides
        all->versions = versions;
    }
    if (!all) return std::nullopt;
    all->index = indexes;
    return Pin{*all};
}

std::string exact_version(const Requirement& pin) {
    for (const auto clause : words(pin.versions, ",")) {
        if (!clause.starts_with("==")) continue;
        const auto version =
            std::string(clause.substr(std::min(clause.size(), clause.find_first_not_of('='))));
        const auto parsed = compat::PackageVersion::parse(version);
        if (parsed)
            return parsed->release.size() == 2 && is_digit(version.back()) && !contains(version, "+")
                       ? version + ".0"
                       : version;
    }
    return {};
}

bool in_conflict(const Requirement& one, const Requirement& other) {
    const auto first = exact_version(one);
    if (!first.empty()) return compat::satisfies(first, other.versions) == false;
    const auto second = exact_version(other);
    return !second.empty() && compat::satisfies(second, one.versions) == false;
}

}  // namespace cuwhy::inspect
