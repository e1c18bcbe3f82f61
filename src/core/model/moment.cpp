#include "model/moment.hpp"

#include <chrono>
#include <cstdlib>

namespace cuwhy {
namespace {

int day_number(int year, const Moment& moment) {
    const auto date =
        std::chrono::year(year) / std::chrono::month(moment.month) / std::chrono::day(moment.day);
    return static_cast<int>(std::chrono::sys_days(date).time_since_epoch().count());
}

}  // namespace

double seconds_between(const Moment& from, const Moment& to) {
    constexpr int kLeapYear = 2024;
    constexpr int kMostDaysApart = 300;
    constexpr double kSecondsOfADay = 86'400;
    const auto is_leap_day = [](const Moment& one) { return one.month == 2 && one.day == 29; };
    const int either = from.year.value_or(
        to.year.value_or(is_leap_day(from) || is_leap_day(to) ? kLeapYear : kLeapYear + 1));
    const int start = day_number(either, from);
    int days = day_number(to.year.value_or(either), to) - start;
    if (!(from.year && to.year) && std::abs(days) > kMostDaysApart)
        days = day_number(either + (days < 0 ? 1 : -1), to) - start;
    return days * kSecondsOfADay + to.seconds - from.seconds;
}

bool operator<(const Moment& a, const Moment& b) {
    return seconds_between(a, b) > 0;
}

}  // namespace cuwhy
