#pragma once

#include "model/report.hpp"
#include "render/options.hpp"

namespace cuwhy::render {

// A text beside the report. It gives names away even if it is not shown.
struct OtherText {
    std::string* text;
    bool is_shown = true;  // or else it is not redacted, and must be dropped
};

// The report with placeholders for user names, host names, addresses and tokens. A name that one
// line gives away, as in /home/NAME, goes from all lines; each host keeps a number of its own.
// Those of `others` that are shown are changed in the same way.
Report redacted(Report report, const Options& options = {}, const std::vector<OtherText>& others = {});

}  // namespace cuwhy::render
