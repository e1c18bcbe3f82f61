#pragma once

#include "model/id.hpp"
#include "model/version.hpp"
#include "names/traits.hpp"

namespace cuwhy::compat {

// Whether knowledge/tables/release-traits.tsv gives the release that trait.
bool has_trait(Id<TraitNames> trait, const Version& release);

}  // namespace cuwhy::compat
