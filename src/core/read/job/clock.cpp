#include "read/job/clock.hpp"

#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kClockReach = 120;
constexpr int kFirstYear = 2000;

// Takes up to `most` digits off the end.
int pop_digits(std::string_view& text, int most) {
    int number = 0;
    for (int scale = 1; most > 0 && !text.empty() && is_digit(text.back()); scale *= 10, --most) {
        number += (text.back() - '0') * scale;
        text.remove_suffix(1);
    }
    return number;
}

// The date, from the text just before a time.
std::optional<Moment> date_before_time(std::string_view text) {
    constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
    if (text.empty()) return std::nullopt;
    text.remove_suffix(1);
    const int day = pop_digits(text, 2);
    int month = 0;
    std::optional<int> year;
    if (text.ends_with(' ')) {
        text = trim(text);
        const auto at = text.size() < 3 ? std::string_view::npos : kMonths.find(text.substr(text.size() - 3));
        if (at != std::string_view::npos && at % 3 == 0) month = static_cast<int>(at / 3) + 1;
    } else {
        if (text.ends_with('-') || text.ends_with('/')) text.remove_suffix(1);
        month = pop_digits(text, 2);
        if (text.ends_with('-') || text.ends_with('/')) text.remove_suffix(1);
        if (const int number = pop_digits(text, 4); number >= kFirstYear && number < kFirstYear + 100)
            year = number;
    }
    if (month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
    return Moment{year, static_cast<unsigned>(month), static_cast<unsigned>(day)};
}

// As in `dmesg -T`: [Tue Mar  4 10:00:01 2025].
std::optional<int> year_after_time(std::string_view text) {
    const auto year =
        text.starts_with(" 20") && text.find(']') == 5 ? parse_integer(text.substr(1, 4)) : std::nullopt;
    return year ? std::optional(static_cast<int>(*year)) : std::nullopt;
}

}  // namespace

std::optional<Moment> clock_in(std::string_view text) {
    text = text.substr(0, kClockReach);
    for (auto colon = text.find(':', 2); colon != std::string_view::npos; colon = text.find(':', colon + 1)) {
        if (colon + 6 > text.size() || text[colon + 3] != ':') continue;
        const auto hours = parse_integer(text.substr(colon - 2, 2));
        const auto minutes = parse_integer(text.substr(colon + 1, 2));
        const auto seconds = parse_integer(text.substr(colon + 4, 2));
        auto clock = date_before_time(text.substr(0, colon - 2));
        if (!hours || !minutes || !seconds || !clock) continue;
        clock->seconds = static_cast<double>((*hours * 60 + *minutes) * 60 + *seconds);
        if (const auto year = year_after_time(text.substr(colon + 6))) clock->year = year;
        auto fraction = text.substr(colon + 6, 7);
        if (!fraction.starts_with('.') && !fraction.starts_with(',')) return clock;
        double unit = 1;
        for (fraction.remove_prefix(1); !fraction.empty() && is_digit(fraction[0]); fraction.remove_prefix(1))
            clock->seconds += (fraction[0] - '0') * (unit /= 10);
        return clock;
    }
    return std::nullopt;
}

}  // namespace cuwhy::read
