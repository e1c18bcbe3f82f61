#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Times are seconds since 1970, in UTC.
namespace cuwhy::answers {

std::int64_t seconds_now();
// "2017-04-26T09:30:00Z", or "Wed, 26 Apr 2017 09:30:00 GMT" as HTTP writes it.
std::optional<std::int64_t> parse_time(std::string_view text);
std::optional<std::int64_t> days_since(std::optional<std::int64_t> time);

}  // namespace cuwhy::answers
