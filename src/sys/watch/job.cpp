#include "watch/job.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "util/pattern.hpp"

namespace cuwhy::watch {
namespace {

struct NamedSignal {
    int number;
    const char* name;
};
constexpr NamedSignal kSignalNames[] = {{SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"},
                                        {SIGILL, "SIGILL"},   {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"},
                                        {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
                                        {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
                                        {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"},
                                        {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};

}  // namespace

Ending Ending::of_wait_status(int wait_status) {
    if (!WIFSIGNALED(wait_status)) return {.status = WEXITSTATUS(wait_status)};
    return {.status = 128 + WTERMSIG(wait_status), .signal = WTERMSIG(wait_status)};
}

int Ending::fatal_signal() const {
    if (signal != 0) return signal;
    for (const int crash : {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV}) {
        if (status == 128 + crash) return crash;
    }
    return 0;
}

std::string Ending::describe() const {
    if (timed_out) return "was still running after " + format_duration(took);
    if (signal != 0) return "was killed by " + signal_name(signal);
    if (fatal_signal() == 0) return fmt::format("exited with status {}", status);
    return fmt::format("exited with status {}, which stands for a process killed by {}", status,
                       signal_name(fatal_signal()));
}

std::string signal_name(int signal) {
    for (const auto& named : kSignalNames) {
        if (named.number == signal) return named.name;
    }
    return fmt::format("signal {}", signal);
}

std::optional<Duration> parse_duration(std::string_view text) {
    static const Pattern kDuration(R"(^(\d{1,6}(?:\.\d+)?)(ms|s|m|min|h|d|)$)");
    const auto match = kDuration.search(text);
    if (!match) return std::nullopt;
    const auto unit = (*match)[2];
    const double scale = unit == "ms"            ? 1
                         : unit.starts_with('m') ? 60e3
                         : unit == "h"           ? 3600e3
                         : unit == "d"           ? 86400e3
                                                 : 1e3;
    const Duration duration(
        static_cast<Duration::rep>(std::strtod(std::string((*match)[1]).c_str(), nullptr) * scale));
    // A year: the clocks count nanoseconds in 64 bits, and a limit is multiplied by the reruns.
    if (duration.count() <= 0 || duration > std::chrono::hours(8760)) return std::nullopt;
    return duration;
}

std::string format_duration(Duration duration) {
    const double seconds = static_cast<double>(duration.count()) / 1e3;
    if (seconds < 10) return fmt::format("{:.2g} s", seconds);
    if (seconds < 120) return fmt::format("{:.0f} s", seconds);
    if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
    return fmt::format("{:.1f} h", seconds / 3600);
}

Duration since(Clock::time_point start) {
    return std::chrono::duration_cast<Duration>(Clock::now() - start);
}

}  // namespace cuwhy::watch
