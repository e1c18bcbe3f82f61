#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "watch/relay/feed.hpp"
#include "watch/relay/linux/descriptors.hpp"

// The feed as two pipes, since the analyst is a process of its own.
namespace cuwhy::watch {

// The relay's end. A slow or dead analyst costs the job next to nothing: output is skipped instead.
class Tap {
public:
    Tap(Descriptor output, Descriptor notices);

    // From any thread. The two streams are merged by whole lines.
    void add(std::size_t stream, std::string_view bytes);
    // Sends what the analyst can take at once.
    void flush();
    // After all output so far, unfinished lines included.
    void send(Notice notice);
    Clock::time_point last_output() const { return last_output_; }

private:
    void write_backlog();
    void shrink_backlog(std::size_t size, Clock::duration& patience);

    Descriptor output_;
    Descriptor notices_;
    std::mutex mutex_;
    std::array<std::string, 2> unfinished_;
    std::string backlog_;
    std::atomic<Clock::time_point> last_output_{Clock::now()};
    Clock::duration patience_;
    bool lost_ = false;
};

class PipeFeed final : public Feed {
public:
    PipeFeed(Descriptor output, Descriptor notices)
        : output_(std::move(output)), notices_(std::move(notices)) {}

    bool has_output() const override;

private:
    std::string_view next_output() override;
    std::optional<Notice> read_notice() override;

    Descriptor output_;
    Descriptor notices_;
    std::string buffer_;
};

}  // namespace cuwhy::watch
