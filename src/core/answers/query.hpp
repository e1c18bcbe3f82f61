#pragma once

#include <string>

#include "model/report.hpp"

namespace cuwhy::answers {

// The words to search for; empty if no known error was seen. They are taken from the shipped knowledge,
// never from the input, so no path, name or log line can be among them.
std::string query_for(const Report& report);

}  // namespace cuwhy::answers
