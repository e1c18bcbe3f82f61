#include "watch/relay/linux/tap.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>

namespace cuwhy::watch {
namespace {

constexpr std::size_t kBatchSize = std::size_t{64} << 10;
constexpr std::size_t kFeedPipeSize = std::size_t{256} << 10;
constexpr std::size_t kBacklogLimit = std::size_t{1} << 20;
// The job waits for the analyst at most this long in a burst, and after that for one part in kWaitShare.
constexpr Clock::duration kPatience = std::chrono::seconds(2);
constexpr int kWaitShare = 200;

}  // namespace

Tap::Tap(Descriptor output, Descriptor notices)
    : output_(std::move(output)), notices_(std::move(notices)), patience_(kPatience) {
    fcntl(output_.get(), F_SETPIPE_SZ, static_cast<int>(kFeedPipeSize));
    set_nonblocking(output_.get());
    set_nonblocking(notices_.get());
}

void Tap::add(std::size_t stream, std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    const auto now = Clock::now();
    patience_ = std::min(kPatience, patience_ + (now - last_output_.exchange(now)) / kWaitShare);

    merge_lines(bytes, unfinished_[stream], backlog_);
    if (backlog_.size() >= kBatchSize) write_backlog();
    if (backlog_.size() > kBacklogLimit) shrink_backlog(kBacklogLimit / 4, patience_);
}

void Tap::flush() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock) write_backlog();
}

void Tap::send(Notice notice) {
    const std::lock_guard lock(mutex_);
    for (auto& unfinished : unfinished_) merge_unfinished(unfinished, backlog_);
    // Once the job has ended, waiting costs it nothing.
    Clock::duration patience = notice.kind == Notice::Kind::ended ? 10 * kPatience : kPatience;
    shrink_backlog(0, patience);
    notice.output_lost = lost_;
    if (write(notices_.get(), &notice, sizeof notice) < 0 && errno != EAGAIN) notices_.close();
}

void Tap::write_backlog() {
    if (backlog_.empty()) return;
    const auto count = write(output_.get(), backlog_.data(), backlog_.size());
    if (count >= 0) {
        backlog_.erase(0, count);
    } else if (errno != EAGAIN) {
        backlog_.clear();
    }
}

// Keeps the newest bytes, since a failure comes last.
void Tap::shrink_backlog(std::size_t size, Clock::duration& patience) {
    while (backlog_.size() > size && patience > Duration(1)) {
        const auto start = Clock::now();
        await_events(output_.get(), POLLOUT, std::chrono::duration_cast<Duration>(patience));
        patience -= Clock::now() - start;
        write_backlog();
    }
    if (backlog_.size() <= size) return;
    backlog_.replace(0, backlog_.size() - size, "\n");
    lost_ = true;
}

bool PipeFeed::has_output() const {
    pollfd output{output_.get(), POLLIN, 0};
    return poll(&output, 1, 0) > 0 && (output.revents & POLLIN) != 0;
}

std::string_view PipeFeed::next_output() {
    buffer_.resize(kFeedPipeSize);
    std::array<pollfd, 2> polled{{{output_.get(), POLLIN, 0}, {notices_.get(), POLLIN, 0}}};
    while (poll(polled.data(), polled.size(), -1) < 0 && errno == EINTR) continue;
    // Asked again, as output may have come between poll's looks at the two.
    if (!await_events(output_.get(), POLLIN, Duration(0))) return {};
    const auto count = read(output_.get(), buffer_.data(), buffer_.size());
    return {buffer_.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
}

std::optional<Notice> PipeFeed::read_notice() {
    Notice notice;
    if (read(notices_.get(), &notice, sizeof notice) != sizeof notice) return std::nullopt;
    return notice;
}

}  // namespace cuwhy::watch
