#pragma once

#include <string>
#include <string_view>

namespace cuwhy::render {

// Replaces tokens, keys and passwords: by their form, by the name they are given, or by their look of chance.
std::string without_secrets(std::string_view text);

}  // namespace cuwhy::render
