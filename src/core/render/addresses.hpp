#pragma once

#include <string>
#include <string_view>

namespace cuwhy::render {

// Replaces addresses of people and machines, and serial numbers, which are known by their form alone.
std::string without_addresses(std::string_view text);

}  // namespace cuwhy::render
