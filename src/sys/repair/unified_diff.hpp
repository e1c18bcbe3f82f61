#pragma once

#include "formats/prototxt/engine_edit.hpp"

namespace cuwhy::repair {

// As `diff -u` would print the splices, which must be in order.
std::string unified_diff(const std::string& name, std::string_view text,
                         const std::vector<formats::prototxt::Splice>& splices);

}  // namespace cuwhy::repair
