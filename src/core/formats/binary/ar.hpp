#pragma once

#include <vector>

#include "formats/binary/region.hpp"

namespace cuwhy::formats {

bool is_static_library(std::string_view head);
// The members of an `ar` archive, less its own tables.
Result<std::vector<NamedRegion>> static_library_members(const Region& file);

}  // namespace cuwhy::formats
