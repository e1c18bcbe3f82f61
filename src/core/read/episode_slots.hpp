#pragma once

#include <optional>
#include <vector>

namespace cuwhy::read {

// Of many like findings, makes room for those that can bear on a failure: the start of the first episode
// and of the latest ones. An episode ends when the job goes on after an error, or starts over.
class EpisodeSlots {
public:
    // The index to keep one more at: `fresh`, or that of an older one to drop. Nothing if it only repeats.
    std::optional<std::size_t> take(int episode, std::size_t fresh) {
        if (episode != episode_) in_episode_ = 0;
        episode_ = episode;
        if (++in_episode_ > kOfOneEpisode) return std::nullopt;
        if (indexes_.size() < 3 * kOfOneEpisode) return indexes_.emplace_back(fresh);
        return indexes_[kOfOneEpisode + reused_++ % (2 * kOfOneEpisode)];
    }

private:
    static constexpr std::size_t kOfOneEpisode = 24;

    std::vector<std::size_t> indexes_;
    int episode_ = 0;
    std::size_t in_episode_ = 0;
    std::size_t reused_ = 0;
};

}  // namespace cuwhy::read
