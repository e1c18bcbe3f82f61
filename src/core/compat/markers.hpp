#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/version.hpp"

// The conditions after a requirement's semicolon, as PEP 508 defines them.
namespace cuwhy::compat {

using MarkerValues = std::map<std::string, std::string, std::less<>>;

// Those of CPython on Linux, with no extra chosen.
MarkerValues linux_marker_values(const Version& python, std::string cpu);

// Nothing if it cannot be read, or names a variable that has no value. An empty one holds.
std::optional<bool> marker_holds(std::string_view marker, const MarkerValues& values);

}  // namespace cuwhy::compat
