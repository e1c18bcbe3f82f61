#include "watch/relay/linux/channel.hpp"

#include <fcntl.h>
#include <poll.h>

#include <cerrno>

namespace cuwhy::watch {

std::unique_ptr<Channel> Channel::open(int destination) {
    if (fcntl(destination, F_GETFD) != 0) return nullptr;
    auto channel = std::make_unique<Channel>();
    auto ends = isatty(destination) ? channel->terminal_.emplace().open(destination) : make_pipe();
    auto stop = make_pipe();
    if (!ends || !stop) return nullptr;
    channel->destination_ = destination;
    channel->is_file_ = !channel->terminal_ && lseek(destination, 0, SEEK_CUR) >= 0;
    channel->ends_ = std::move(*ends);
    channel->stop_ = std::move(*stop);
    set_nonblocking(channel->ends_.reader.get());
    return channel;
}

void Channel::start(pid_t job, Tap& tap) {
    ends_.writer.close();
    thread_ = std::thread([this, job, &tap] { pump(job, tap); });
}

void Channel::finish() {
    stop_.writer.close();
    if (thread_.joinable()) thread_.join();
}

void Channel::pump(pid_t job, Tap& tap) {
    constexpr int kModeCheckMilliseconds = 50;
    while (ends_.reader) {
        std::array<pollfd, 3> polled{{{ends_.reader.get(), POLLIN, 0},
                                      {stop_.reader.get(), POLLIN, 0},
                                      {terminal_ ? terminal_->keys() : -1, POLLIN, 0}}};
        poll(polled.data(), polled.size(), terminal_ ? kModeCheckMilliseconds : -1);
        if (terminal_) terminal_->copy_modes_back(job);
        if (polled[1].revents != 0) break;
        if (polled[0].revents != 0) rest_after(carry(&tap));
        if (polled[2].revents != 0) terminal_->pass_keys();
    }
    drain(tap);
    if (terminal_) terminal_->copy_modes_back(job);
}

// Each line that wakes us can take the CPU from the job, so a trickle is gathered for a moment. A pipe or
// terminal may have someone waiting to answer, and a flood would fill the job's pipe meanwhile.
void Channel::rest_after(std::size_t bytes) {
    constexpr Duration kRest(10);
    constexpr Duration kWindow(100);
    constexpr std::size_t kTrickle = std::size_t{32} << 10;
    if (!is_file_) return;
    if (since(window_start_) > kWindow) {
        window_start_ = Clock::now();
        floods_ = std::exchange(window_bytes_, 0) > kTrickle;
    }
    window_bytes_ += bytes;
    if (ends_.reader && !floods_ && window_bytes_ <= kTrickle)
        await_events(stop_.reader.get(), POLLIN, kRest);
}

// What is in the pipe is the job's own. A `tee` that it started may need a moment more, but a daemon
// may write for ever.
void Channel::drain(Tap& tap) {
    constexpr std::size_t kLargestPipe = std::size_t{1} << 20;
    constexpr Duration kGrace(100);
    for (std::size_t total = 0, count = 1; ends_.reader && count > 0 && total < kLargestPipe; total += count)
        count = carry(&tap);
    const auto start = Clock::now();
    while (ends_.reader && since(start) < kGrace && await_events(ends_.reader.get(), POLLIN, kGrace))
        carry(&tap);
}

std::size_t Channel::carry(Tap* tap) {
    const auto count = read(ends_.reader.get(), buffer_.data(), buffer_.size());
    if (count <= 0) {
        if (count == 0 || (errno != EAGAIN && errno != EINTR)) ends_.reader.close();
        return 0;
    }
    const std::string_view bytes(buffer_.data(), count);
    writing_ = true;
    const int error = write_all(destination_, bytes);
    if (tap != nullptr) tap->add(destination_ == STDOUT_FILENO ? 0 : 1, bytes);
    writing_ = false;
    if (error == EPIPE) {
        ends_.reader.close();  // so that the job gets its own SIGPIPE
    } else if (error != 0 && !terminal_ && !std::exchange(lost_output_, true)) {
        write_all(STDERR_FILENO,
                  host::system_error("cuwhy: cannot write the job's output", error).message + "\n");
    }
    return count;
}

void Channel::hand_over() {
    if (!ends_.reader || fork() != 0) return;
    close_all_but({ends_.reader.get(), destination_});
    while (ends_.reader) {
        await_events(ends_.reader.get(), POLLIN, Duration(-1));
        carry(nullptr);
    }
    _exit(0);
}

}  // namespace cuwhy::watch
