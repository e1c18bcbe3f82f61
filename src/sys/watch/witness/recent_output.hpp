#pragma once

#include "model/evidence.hpp"

namespace cuwhy::watch {

// The end of a stream that is still being read elsewhere, for a report in the middle of a job.
class RecentOutput {
public:
    void write(std::string_view text);
    // With the line numbers of the whole stream.
    Evidence read(const std::string& source) const;

private:
    std::string tail_;
    std::uint64_t lines_dropped_ = 0;
};

}  // namespace cuwhy::watch
