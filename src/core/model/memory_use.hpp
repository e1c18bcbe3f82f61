#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/stack.hpp"

namespace cuwhy {

// What one of PyTorch's memory snapshots shows of one GPU. Sizes are in bytes.
struct MemoryUse {
    // The tensors that one line allocated.
    struct Holder {
        std::optional<Frame> frame;  // none for those that were recorded without a Python stack
        std::int64_t bytes = 0;
        std::int64_t tensors = 0;
        std::int64_t growth = 0;  // in each step
    };
    enum class Moment { snapshot, peak, out_of_memory };

    Place place;

    // When the snapshot was taken.
    std::int64_t reserved = 0;
    std::int64_t allocated = 0;
    std::int64_t fragmented = 0;  // free, but between tensors, so that it cannot be given back
    std::int64_t largest_free = 0;

    Moment moment = Moment::snapshot;  // that the holders are of
    std::int64_t held = 0;
    std::vector<Holder> holders;  // the largest first

    std::int64_t requested = 0;         // by the allocation that failed
    std::int64_t steps = 0;             // of a loop that the history shows; 0 if it shows none
    std::int64_t growth = 0;            // in each; 0 if there is no steady growth
    std::vector<std::int64_t> history;  // the most that tensors held in each of equally many events

    std::int64_t cached() const { return std::max<std::int64_t>(0, reserved - allocated - fragmented); }
};

}  // namespace cuwhy
