#include "util/signals.hpp"

#include <algorithm>

namespace cuwhy {
namespace {

struct NamedSignal {
    int number;
    std::string_view name;
    std::string_view first_word;  // of strsignal()
};

constexpr NamedSignal kSignals[] = {
    {1, "SIGHUP", "Hangup"},
    {kSigInt, "SIGINT", "Interrupt"},
    {3, "SIGQUIT"},
    {kSigIll, "SIGILL", "Illegal"},
    {5, "SIGTRAP"},
    {kSigAbrt, "SIGABRT", "Aborted"},
    {kSigBus, "SIGBUS", "Bus"},
    {kSigFpe, "SIGFPE", "Floating"},
    {kSigKill, "SIGKILL", "Killed"},
    {10, "SIGUSR1"},
    {kSigSegv, "SIGSEGV", "Segmentation"},
    {12, "SIGUSR2"},
    {kSigPipe, "SIGPIPE"},
    {14, "SIGALRM"},
    {15, "SIGTERM", "Terminated"},
    {24, "SIGXCPU"},
    {25, "SIGXFSZ"},
    {31, "SIGSYS"},
};

}  // namespace

std::string signal_name(int signal) {
    const auto* found = std::ranges::find(kSignals, signal, &NamedSignal::number);
    return found != std::end(kSignals) ? std::string(found->name) : "signal " + std::to_string(signal);
}

std::optional<int> signal_called(std::string_view word) {
    for (const auto& signal : kSignals) {
        if (!word.empty() && (word == signal.name || word == signal.first_word)) return signal.number;
    }
    return std::nullopt;
}

}  // namespace cuwhy
