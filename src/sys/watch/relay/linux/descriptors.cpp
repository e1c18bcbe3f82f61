#include "watch/relay/linux/descriptors.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "watch/relay/supervisor.hpp"

namespace cuwhy::watch {

Result<Pipe> make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return host::system_error("cannot make a pipe", errno);
    return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

void set_nonblocking(int descriptor) {
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

bool await_events(int descriptor, short events, Duration time) {
    pollfd polled{descriptor, events, 0};
    return poll(&polled, 1, static_cast<int>(time.count())) > 0;
}

int write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const auto count = write(descriptor, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(count);
        } else if (errno == EAGAIN) {
            await_events(descriptor, POLLOUT, Duration(-1));
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

Result<Done> overwrite(const std::string& path, std::string_view bytes) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0666));
    if (!file) return host::system_error(path, errno);
    const auto is_stream = [&](int stream) { return file.get() != stream && same_file(file.get(), stream); };
    // Devices and pipes answer EINVAL.
    if (!is_stream(STDOUT_FILENO) && !is_stream(STDERR_FILENO) && ftruncate(file.get(), 0) != 0 &&
        errno != EINVAL)
        return host::system_error(path, errno);
    if (const int error = write_all(file.get(), bytes); error != 0) return host::system_error(path, error);
    return Done{};
}

bool same_file(int first, int second) {
    struct stat a{};
    struct stat b{};
    return fstat(first, &a) == 0 && fstat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

void close_all_but(const std::vector<int>& kept) {
    constexpr int kHighestExpected = 1024;
    for (int descriptor = 0; descriptor < kHighestExpected; ++descriptor) {
        if (std::find(kept.begin(), kept.end(), descriptor) == kept.end()) close(descriptor);
    }
}

}  // namespace cuwhy::watch
