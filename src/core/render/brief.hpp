#pragma once

#include <string>
#include <string_view>

#include "model/report.hpp"

namespace cuwhy::render {

// A few plain lines, the most telling first. At most 1,024 bytes, which is a container's share of the
// termination messages even in a Kubernetes pod of twelve.
std::string brief(const Report& report, std::string_view ending);

}  // namespace cuwhy::render
