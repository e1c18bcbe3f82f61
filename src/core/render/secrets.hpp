#pragma once

#include <string>
#include <string_view>

namespace cuwhy::render {

// Replaces what is private by its form alone: tokens, passwords, addresses and serial numbers.
std::string without_secrets(std::string_view text);

}  // namespace cuwhy::render
