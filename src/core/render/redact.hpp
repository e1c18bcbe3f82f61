#pragma once

#include "model/report.hpp"
#include "render/options.hpp"

namespace cuwhy::render {

// The report with placeholders for user names, host names, addresses and tokens. A name that one
// line gives away, as in /home/NAME, goes from all lines; each host keeps a number of its own.
// The texts that `also` points to are changed in the same way.
Report redacted(Report report, const Options& options = {}, const std::vector<std::string*>& also = {});

}  // namespace cuwhy::render
