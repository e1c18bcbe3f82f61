#pragma once

#include <optional>
#include <string_view>

#include "model/moment.hpp"

namespace cuwhy::read {

// The first date and time near the start of the text. Reads ISO dates, glog's and c10's `E0304 10:00:01`,
// vLLM's `03-04 10:00:01` and syslog's `Mar  4 10:00:01`.
std::optional<Moment> clock_in(std::string_view text);

}  // namespace cuwhy::read
