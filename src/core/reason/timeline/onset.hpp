#pragma once

#include "reason/holdup/holdup.hpp"
#include "reason/timeline/stragglers.hpp"

namespace cuwhy::reason {

// A job that has printed nothing for so long is taken to hang.
inline constexpr std::int64_t kSecondsOfAHang = 300;

// Where a job's failure began.
struct Onset {
    Ending ending = Ending::unknown;
    std::optional<int> rank;
    std::optional<Quote> quote;  // the line to show, placed at the rank
    std::vector<int> suspects;   // one rank for each way of failing that is equally early, `rank` first
    const Exit* exit = nullptr;  // if it was killed
    std::optional<Stragglers> stragglers;
    bool is_held_up = false;  // as the holdup tells
    SignatureId hang;         // of one that no line tells of
    std::vector<std::string> notes;
};

// By cause and effect first; among equals by Xids, steps, the order of lines and only then clocks.
// Updates the states of the ranks that it finds out about.
Onset find_onset(const Job& job, const Present& present, const Holdup& holdup, Ranks& ranks);

// Whether the kernel blames the hardware, as opposed to a program.
bool is_hardware_report(const Reading& reading);

}  // namespace cuwhy::reason
