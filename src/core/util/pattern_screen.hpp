#pragma once

#include <string_view>

namespace cuwhy {

// False only if the RE2 pattern cannot match, since the text lacks its literals in their order. This needs no
// compiling, which is most of what a pattern costs on a short input.
bool could_match(std::string_view pattern, std::string_view text);

}  // namespace cuwhy
