#pragma once

#include <optional>

namespace cuwhy {

// A date and time as a log prints it: in no known zone, and often without its year.
struct Moment {
    std::optional<int> year;
    unsigned month = 1;
    unsigned day = 1;
    double seconds = 0;  // since midnight
};

// Negative if `to` came first. Where a year is missing, dates ten months apart lie on two sides of New Year.
double seconds_between(const Moment& from, const Moment& to);
bool operator<(const Moment& a, const Moment& b);

}  // namespace cuwhy
