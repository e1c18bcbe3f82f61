#pragma once

#include <vector>

namespace cuwhy::read {

// Of many like findings, makes room for those that can bear on a failure: the start and the last of the first
// episode and of the latest ones. An episode ends when the job goes on after an error, or starts over.
class EpisodeSlots {
public:
    // The index to keep one more at: `fresh`, or that of an older one to drop.
    std::size_t take(int episode, std::size_t fresh) {
        if (episode != episode_) in_episode_ = 0;
        episode_ = episode;
        if (++in_episode_ > kOfOneEpisode) return latest_;
        const bool has_room = indexes_.size() < 3 * kOfOneEpisode;
        return latest_ = has_room ? indexes_.emplace_back(fresh)
                                  : indexes_[kOfOneEpisode + reused_++ % (2 * kOfOneEpisode)];
    }

private:
    static constexpr std::size_t kOfOneEpisode = 24;

    std::vector<std::size_t> indexes_;
    int episode_ = 0;
    std::size_t in_episode_ = 0;
    std::size_t reused_ = 0;
    std::size_t latest_ = 0;
};

}  // namespace cuwhy::read
