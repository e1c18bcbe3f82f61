#include "watch/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "knowledge/tables.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"

namespace cuwhy::watch {
namespace {

std::string in_hex(int status) {
    return fmt::format("0x{:08X}", static_cast<unsigned>(status));
}

const knowledge::WindowsStatusesRow* windows_status(int status) {
    const auto rows = knowledge::windows_statuses_table();
    const auto code = in_hex(status);
    const auto row = std::ranges::find_if(rows, [&](const auto& one) { return one.code.raw == code; });
    return row == rows.end() ? nullptr : &*row;
}

}  // namespace

int Ending::fatal_signal() const {
    if (signal != 0) return signal;
    const auto* known = windows_status(status);
    for (const int crash : {kSigInt, kSigIll, kSigAbrt, kSigBus, kSigFpe, kSigKill, kSigSegv}) {
        if (known != nullptr && known->like.raw == signal_name(crash)) return crash;
        if (!kOnWindows && crash != kSigInt && status == 128 + crash) return crash;
    }
    return 0;
}

std::string Ending::crash_name() const {
    return status < 0 ? in_hex(status) : signal_name(fatal_signal());
}

bool Ending::failed_to_load() const {
    const auto* known = windows_status(status);
    return known != nullptr && known->like.raw == "load";
}

std::string Ending::describe() const {
    if (timed_out) return "was still running after " + format_duration(took);
    if (signal != 0) return "was killed by " + signal_name(signal);
    if (const auto* known = windows_status(status))
        return fmt::format("ended with {} ({}): {}", known->code.raw, known->name.raw, known->meaning.raw);
    if (status < 0) return fmt::format("exited with status {} ({})", status, in_hex(status));
    if (fatal_signal() == 0) return fmt::format("exited with status {}", status);
    return fmt::format("exited with status {}, which stands for a process killed by {}", status,
                       signal_name(fatal_signal()));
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
