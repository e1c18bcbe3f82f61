#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/host.hpp"
#include "util/signals.hpp"

namespace cuwhy::watch {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

struct Job {
    std::vector<std::string> command;
    host::Variables variables;  // its whole environment
};

struct Ending {
    int status =
        0;  // as a shell gives it: 128 plus the signal, if one ended the job; negative for Windows's codes
    int signal = 0;
    bool interrupted = false;  // someone had asked it to end
    bool timed_out = false;    // a rerun that was ended at its limit
    bool lost_output = false;  // some of what it printed could not be passed on
    Duration took{};

    bool failed() const { return status != 0 || timed_out; }
    // Its own fatal signal, or the one that a wrapping shell's or Windows's status stands for; 0 if there is
    // none.
    int fatal_signal() const;
    // "SIGSEGV", or "0xC0000005".
    std::string crash_name() const;
    // Whether Windows ended it over a DLL that it needs.
    bool failed_to_load() const;
    // "exited with status 3", "was killed by SIGSEGV".
    std::string describe() const;
};

// "90", "1.5s", "10m" or "2h"; a bare number is seconds. It must be positive.
std::optional<Duration> parse_duration(std::string_view text);
// "0.5 s", "45 s", "10 min", "2.5 h".
std::string format_duration(Duration duration);
Duration since(Clock::time_point start);

}  // namespace cuwhy::watch
