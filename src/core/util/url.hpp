#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

// Percent-encodes all but the unreserved characters.
std::string url_encode(std::string_view text);
// Undoes percent-encoding, and reads + as a space.
std::string url_decode(std::string_view text);
// The decoded values of each `name=` in a query string.
std::vector<std::string> query_values(std::string_view query, std::string_view name);
// Whether it is http or https, and has nothing that would need quoting in a terminal or a page.
bool is_web_address(std::string_view url);

}  // namespace cuwhy
