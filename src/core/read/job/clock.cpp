#include "read/job/clock.hpp"

#include <array>

#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kClockReach = 120;

// Takes up to `most` digits off the end.
int pop_digits(std::string_view& text, int most) {
    int number = 0;
    for (int scale = 1; most > 0 && !text.empty() && is_digit(text.back()); scale *= 10, --most) {
        number += (text.back() - '0') * scale;
        text.remove_suffix(1);
    }
    return number;
}

// The day of the year, from the text just before a time.
std::optional<int> day_before_time(std::string_view text) {
    constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
    constexpr std::array kDaysBefore{0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335};
    if (text.empty()) return std::nullopt;
    text.remove_suffix(1);
    const int day = pop_digits(text, 2);
    int month = 0;
    if (text.ends_with(' ')) {
        text = trim(text);
        const auto at = text.size() < 3 ? std::string_view::npos : kMonths.find(text.substr(text.size() - 3));
        if (at != std::string_view::npos && at % 3 == 0) month = static_cast<int>(at / 3) + 1;
    } else {
        if (text.ends_with('-') || text.ends_with('/')) text.remove_suffix(1);
        month = pop_digits(text, 2);
    }
    if (month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
    return kDaysBefore.at(month - 1) + day - 1;
}

}  // namespace

std::optional<double> clock_in(std::string_view text) {
    text = text.substr(0, kClockReach);
    for (auto colon = text.find(':', 2); colon != std::string_view::npos; colon = text.find(':', colon + 1)) {
        if (colon + 6 > text.size() || text[colon + 3] != ':') continue;
        const auto hours = parse_integer(text.substr(colon - 2, 2));
        const auto minutes = parse_integer(text.substr(colon + 1, 2));
        const auto seconds = parse_integer(text.substr(colon + 4, 2));
        const auto day = day_before_time(text.substr(0, colon - 2));
        if (!hours || !minutes || !seconds || !day) continue;
        auto clock =
            static_cast<double>(((*day * std::int64_t{24} + *hours) * 60 + *minutes) * 60 + *seconds);
        auto fraction = text.substr(colon + 6, 7);
        if (!fraction.starts_with('.') && !fraction.starts_with(',')) return clock;
        double unit = 1;
        for (fraction.remove_prefix(1); !fraction.empty() && is_digit(fraction[0]); fraction.remove_prefix(1))
            clock += (fraction[0] - '0') * (unit /= 10);
        return clock;
    }
    return std::nullopt;
}

}  // namespace cuwhy::read
