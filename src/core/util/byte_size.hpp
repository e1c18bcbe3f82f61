#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuwhy {

// Sizes are doubles because a broken kernel can ask for more than 2^64 bytes.
inline constexpr double kMiB = 1024.0 * 1024.0;
inline constexpr double kGiB = 1024.0 * kMiB;

// "15.78 GiB", "512MB", "1,024 bytes" or a bare number. GPU tools write GB for GiB, so both count in 1024s.
std::optional<double> parse_bytes(std::string_view text);
// "512 MiB", "15.78 GiB".
std::string format_bytes(double bytes);

}  // namespace cuwhy
