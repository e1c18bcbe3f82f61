#include "util/byte_size.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "util/text.hpp"

namespace cuwhy {

std::optional<double> parse_bytes(std::string_view text) {
    text = trim(text);
    if (text.empty() || !is_digit(text.front())) return std::nullopt;
    double digits = 0;
    double divisor = 1;
    bool after_point = false;
    for (; !text.empty(); text.remove_prefix(1)) {
        if (is_digit(text.front())) {
            digits = digits * 10 + (text.front() - '0');
            if (after_point) divisor *= 10;
        } else if (text.front() == '.' && !after_point) {
            after_point = true;
        } else if (text.front() != ',') {
            break;
        }
    }
    text = trim(text);
    const auto power = text.empty() ? 0 : std::string_view("bkmgtpe").find(to_lower(text.front()));
    if (power == std::string_view::npos) return std::nullopt;
    const double bytes = digits / divisor * std::pow(1024.0, static_cast<double>(power));
    return std::isfinite(bytes) ? std::optional(bytes) : std::nullopt;
}

std::string format_bytes(double bytes) {
    constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
    return fmt::format("{:g} {}", std::round(bytes * 100) / 100, kUnits[unit]);
}

}  // namespace cuwhy
