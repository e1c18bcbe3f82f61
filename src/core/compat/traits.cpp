#include "compat/traits.hpp"

#include "compat/specifier.hpp"
#include "knowledge/tables.hpp"

namespace cuwhy::compat {

bool has_trait(Id<TraitNames> trait, const Version& release) {
    const auto rows = knowledge::release_traits_table();
    return std::any_of(rows.begin(), rows.end(), [&](const auto& row) {
        return row.name.raw == trait.view() && admits(row.versions.raw, release);
    });
}

}  // namespace cuwhy::compat
