#include "cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "render/printable.hpp"
#include "util/byte_size.hpp"

namespace cuwhy::cli {

using namespace std::chrono_literals;

ProgressBar::ProgressBar()
    : enabled_(host::is_terminal(Stream::err)), next_draw_(std::chrono::steady_clock::now() + 500ms) {}

void ProgressBar::update(std::string_view name, std::uint64_t bytes_done,
                         std::optional<std::uint64_t> total) {
    constexpr std::size_t kCells = 20;
    const auto now = std::chrono::steady_clock::now();
    // A slow trickle is someone typing or a job running, and a bar would only get in their way.
    if (!enabled_ || now < next_draw_ || (!total && static_cast<double>(bytes_done) < kMiB)) return;
    next_draw_ = now + 100ms;

    std::string state = format_bytes(static_cast<double>(bytes_done));
    if (total.value_or(0) > 0) {
        const double share = std::min(1.0, static_cast<double>(bytes_done) / static_cast<double>(*total));
        state =
            fmt::format("[{:<{}}] {:3.0f}% of {}", std::string(static_cast<std::size_t>(share * kCells), '#'),
                        kCells, 100 * share, format_bytes(static_cast<double>(*total)));
    }
    const int width = style_of(Stream::err).width - 1;
    const int name_width = std::max(12, width - render::columns(state) - 9);
    const auto line = render::cut_end(
        fmt::format("reading {} {}", render::cut_start(render::printable(name), name_width), state), width);
    const int used = render::columns(line);
    print("\r" + line + std::string(std::max(0, drawn_columns_ - used), ' '), kExitDone, Stream::err);
    drawn_columns_ = used;
}

void ProgressBar::clear() {
    if (drawn_columns_ > 0) print("\r" + std::string(drawn_columns_, ' ') + "\r", kExitDone, Stream::err);
    drawn_columns_ = 0;
}

}  // namespace cuwhy::cli
