#pragma once

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

#include "util/deadline.hpp"

namespace cuwhy::host {

// Calls `work(0)` to `work(count - 1)`, in that order and at most `at_once` at a time. It must not throw.
template <typename Work>
void side_by_side(std::size_t count, std::size_t at_once, const Work& work) {
    std::atomic<std::size_t> next = 0;
    const auto take_turns = [&, until = Deadline::current()] {
        const Deadline deadline(until);
        for (auto index = next++; index < count; index = next++) work(index);
    };
    std::vector<std::thread> helpers;
    try {
        while (helpers.size() + 1 < std::min(count, at_once)) helpers.emplace_back(take_turns);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): at the process limit, fewer will do
    }
    take_turns();
    for (auto& helper : helpers) helper.join();
}

}  // namespace cuwhy::host
