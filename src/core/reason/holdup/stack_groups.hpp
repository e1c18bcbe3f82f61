#pragma once

#include "model/stack.hpp"

namespace cuwhy::reason {

// A stack, and what its frames say that it is doing.
struct Sighting {
    enum class Doing { unread, other, loading, on_gpu, transferring, in_collective, fetching, idle };

    explicit Sighting(const CallStack& stack);

    // It may be waiting for another rank.
    bool may_wait() const { return doing >= Doing::on_gpu && doing <= Doing::in_collective; }

    // In a call that waits, what else the process does meanwhile does not count.
    CallStack::Pace pace() const;

    const CallStack* stack;
    std::optional<int> rank;
    Doing doing = Doing::other;
    const Frame* call = nullptr;  // that shows it, if one does
    bool is_worker = false;       // of a DataLoader
    bool is_child = false;        // of the rank whose number it has
};

using Sightings = std::vector<const Sighting*>;

// Those at the same place, the most first. How far each has come inside one collective does not count.
std::vector<Sightings> group_by_place(const Sightings& sightings);

// "ranks 0-1, 3", "process 41", "2 loader workers of rank 0"
std::string who_of(const Sightings& sightings);
// "in `barrier`, from `log_metrics`, train.py:5". `call` may be empty.
std::string whereabouts(std::string_view call, const std::vector<Frame>& frames);
std::string whereabouts(const Sighting& sighting);
StackGroup group_of(const Sightings& alike, bool odd);

}  // namespace cuwhy::reason
