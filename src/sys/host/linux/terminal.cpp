#include "host/terminal.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "host/host.hpp"

namespace cuwhy::host {
namespace {

int descriptor_of(Stream stream) {
    return stream == Stream::out ? STDOUT_FILENO : STDERR_FILENO;
}

}  // namespace

std::vector<std::string> start_process(int argc, char** argv) {
    // A thread's heap otherwise grows by a page at a time, with a system call for each.
    mallopt(M_TOP_PAD, 16 << 20);
    return {argv + 1, argv + argc};
}

std::vector<std::string> expand_argument(const std::string& word) {
    return {word};
}

int write_stream(Stream stream, std::string_view text) {
    const auto previous = std::signal(SIGPIPE, SIG_IGN);
    const auto previous_for_size = std::signal(SIGXFSZ, SIG_IGN);  // `ulimit -f` would dump core
    int failure = 0;
    while (!text.empty() && failure == 0) {
        const auto written = ::write(descriptor_of(stream), text.data(), text.size());
        if (written >= 0) {
            text.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {  // the caller left the pipe non-blocking
            pollfd ready{descriptor_of(stream), POLLOUT, 0};
            ::poll(&ready, 1, -1);
        } else if (errno != EINTR) {
            failure = errno;
        }
    }
    std::signal(SIGPIPE, previous);
    std::signal(SIGXFSZ, previous_for_size);
    return failure;
}

bool is_terminal(Stream stream) {
    return ::isatty(descriptor_of(stream)) != 0;
}

bool shows_colour(Stream stream) {
    return is_terminal(stream) && real().variable("TERM") != "dumb";
}

int columns_of(Stream stream) {
    winsize window{};
    return ::ioctl(descriptor_of(stream), TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

bool hears_the_keyboard() {
    return ::tcgetpgrp(STDIN_FILENO) == ::getpgrp();
}

Shell shell_in_use() {
    return Shell::posix;
}

bool has_own_window() {
    return false;
}

Result<Done> open_for_the_user(const std::string& path) {
    return Error{path + ": cuwhy opens a browser only on Windows"};
}

}  // namespace cuwhy::host
