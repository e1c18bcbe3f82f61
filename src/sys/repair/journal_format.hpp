#pragma once

#include <string_view>
#include <vector>

#include "repair/change.hpp"
#include "util/result.hpp"

// One entry of the journal: the changes of one `cuwhy fix`. docs/fix.md describes it.
namespace cuwhy::repair {

std::string write_entry(const std::vector<Change>& changes);
Result<std::vector<Change>> read_entry(std::string_view bytes);

}  // namespace cuwhy::repair
