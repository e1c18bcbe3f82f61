#pragma once

#include <deque>

#include "reason/holdup/stack_groups.hpp"

namespace cuwhy::reason {

// A job's Python processes, by their parts in it. Launchers and idle helpers are left out.
class Cast {
public:
    explicit Cast(const std::vector<CallStack>& stacks);
    Cast(const Cast&) = delete;
    Cast& operator=(const Cast&) = delete;

    // The loader workers that are making a batch for any of these.
    Sightings workers_of(const Sightings& waiting) const;

    Sightings peers;   // the ranks, or a lone process
    Sightings others;  // busy workers, a rank's own children, and other programs

private:
    std::deque<Sighting> sightings_;
};

}  // namespace cuwhy::reason
