#pragma once

#include <deque>

#include "model/evidence.hpp"
#include "watch/job.hpp"

namespace cuwhy::watch {

// Progress after an error usually shows that the job recovered. But a dying program flushes its buffered
// output after its error message, and two streams keep no order between them.
class LastWords {
public:
    void count(std::string_view output);
    // For a job that failed: an error from its last moments stands, unless another error followed it.
    void mark_last_moments(Evidence& output) const;
    // Whether nothing was printed just now.
    bool are_none() const;

private:
    struct Mark {
        Clock::time_point when;
        std::uint64_t lines_before;
    };

    std::deque<Mark> marks_;
    std::uint64_t lines_ = 0;
};

}  // namespace cuwhy::watch
