#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "watch/relay/feed.hpp"

namespace cuwhy::watch {

// The feed between threads. A slow analyst costs the job nothing: the oldest output is skipped instead.
class QueueFeed final : public Feed {
public:
    void add(std::size_t stream, std::string_view bytes);
    // After all output so far, unfinished lines included.
    void send(Notice notice);
    bool has_output() const override;

private:
    std::string_view next_output() override;
    std::optional<Notice> read_notice() override;

    mutable std::mutex mutex_;
    std::condition_variable news_;
    std::array<std::string, 2> unfinished_;
    std::string backlog_;
    std::string handed_over_;
    std::deque<Notice> notices_;
    bool lost_ = false;
};

}  // namespace cuwhy::watch
