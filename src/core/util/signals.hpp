#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuwhy {

// Linux's numbers, which on Windows stand for the crashes of the same kind.
enum Signal : int {
    kSigInt = 2,
    kSigIll = 4,
    kSigAbrt = 6,
    kSigBus = 7,
    kSigFpe = 8,
    kSigKill = 9,
    kSigSegv = 11,
    kSigPipe = 13,
    kSigUrg = 23
};

// "SIGSEGV", or "signal 40".
std::string signal_name(int signal);
// By its name, or by the first word of what a shell says of it, such as "Killed".
std::optional<int> signal_called(std::string_view word);

}  // namespace cuwhy
