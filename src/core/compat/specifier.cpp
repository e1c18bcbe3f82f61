#include "compat/specifier.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy::compat {
namespace {

bool clause_admits(std::string_view clause, const Version& version) {
    const auto relation = clause.substr(0, clause.find_first_not_of("<>=!~^"));
    const auto bound = Version::parse(clause.substr(relation.size()));
    if (!bound) return true;
    // To conda, `=1.7` is any 1.7.x.
    const bool equal = contains(clause, "*") || relation == "=" ? version.within(*bound) : version == *bound;
    if (relation == "<") return version < *bound;
    if (relation == "<=") return version <= *bound;
    if (relation == ">") return version > *bound;
    if (relation == ">=") return version >= *bound;
    if (relation == "!=") return !equal;
    if (relation == "~=") return version >= *bound && version.within(bound->first(bound->size() - 1));
    return equal;
}

}  // namespace

bool admits(std::string_view specifier, const Version& version) {
    const auto clauses = words(specifier, ",");
    return std::all_of(clauses.begin(), clauses.end(),
                       [&](auto clause) { return clause_admits(trim(clause), version); });
}

}  // namespace cuwhy::compat
