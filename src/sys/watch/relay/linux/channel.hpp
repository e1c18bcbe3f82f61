#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "watch/relay/linux/tap.hpp"
#include "watch/relay/linux/terminal.hpp"

namespace cuwhy::watch {

// Carries one of the job's output streams to where it was meant to go, and a copy to the tap. Each has
// its own thread, so that a blocked stream holds up neither the other nor the job's signals.
class Channel {
public:
    // Null if the stream is closed or nothing can stand in for it: the job then gets it unwatched.
    static std::unique_ptr<Channel> open(int destination);
    ~Channel() { finish(); }

    int jobs_end() const { return ends_.writer.get(); }
    void start(pid_t job, Tap& tap);
    // Whether it is a terminal whose size changed.
    bool resize() const { return terminal_ && terminal_->copy_size(); }
    // Whether the job's silence is only our reader's slowness.
    bool writing() const { return writing_; }
    // After finish(): whether the destination refused some of the output, as a full disk does.
    bool lost_output() const { return lost_output_; }
    // Passes on what the job left behind, and stops.
    void finish();
    // After every channel's finish(): if something that the job started still holds the stream, a
    // process stays behind to carry its output.
    void hand_over();

private:
    void pump(pid_t job, Tap& tap);
    void rest_after(std::size_t bytes);
    void drain(Tap& tap);
    // The number of bytes carried; 0 if none is ready or the stream has ended.
    std::size_t carry(Tap* tap);

    int destination_ = -1;
    Pipe ends_;
    Pipe stop_;
    std::optional<Terminal> terminal_;
    std::thread thread_;
    std::atomic<bool> writing_ = false;
    bool lost_output_ = false;
    bool is_file_ = false;
    bool floods_ = false;
    Clock::time_point window_start_;
    std::size_t window_bytes_ = 0;
    std::array<char, std::size_t{64} << 10> buffer_{};
};

}  // namespace cuwhy::watch
