#include "watch/relay/windows/queue_feed.hpp"

#include <utility>

namespace cuwhy::watch {

void QueueFeed::add(std::size_t stream, std::string_view bytes) {
    constexpr std::size_t kBacklogLimit = std::size_t{16} << 20;
    const std::lock_guard lock(mutex_);
    merge_lines(bytes, unfinished_[stream], backlog_);
    if (backlog_.size() > kBacklogLimit) {
        backlog_.replace(0, kBacklogLimit / 2, "\n");
        lost_ = true;
    }
    news_.notify_one();
}

void QueueFeed::send(Notice notice) {
    const std::lock_guard lock(mutex_);
    for (auto& unfinished : unfinished_) merge_unfinished(unfinished, backlog_);
    notice.output_lost = lost_;
    notices_.push_back(notice);
    news_.notify_one();
}

bool QueueFeed::has_output() const {
    const std::lock_guard lock(mutex_);
    return !backlog_.empty();
}

std::string_view QueueFeed::next_output() {
    std::unique_lock lock(mutex_);
    news_.wait(lock, [this] { return !backlog_.empty() || !notices_.empty(); });
    handed_over_ = std::exchange(backlog_, {});
    return handed_over_;
}

std::optional<Notice> QueueFeed::read_notice() {
    const std::lock_guard lock(mutex_);
    const Notice first = notices_.front();
    notices_.pop_front();
    return first;
}

}  // namespace cuwhy::watch
