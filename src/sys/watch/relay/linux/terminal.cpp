#include "watch/relay/linux/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "watch/witness/process_tree.hpp"

namespace cuwhy::watch {
namespace {

bool same_modes(const termios& a, const termios& b) {
    return a.c_iflag == b.c_iflag && a.c_oflag == b.c_oflag && a.c_lflag == b.c_lflag &&
           std::equal(std::begin(a.c_cc), std::end(a.c_cc), std::begin(b.c_cc));
}

}  // namespace

Result<Pipe> Terminal::open(int real) {
    constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    real_ = real;
    master_ = Descriptor(posix_openpt(kFlags));
    std::array<char, 64> name{};
    if (!master_ || grantpt(master_.get()) != 0 || unlockpt(master_.get()) != 0 ||
        ptsname_r(master_.get(), name.data(), name.size()) != 0 || tcgetattr(real, &modes_) != 0)
        return host::system_error("/dev/ptmx", errno);
    path_ = name.data();
    Pipe ends{Descriptor(fcntl(master_.get(), F_DUPFD_CLOEXEC, 0)), Descriptor(::open(name.data(), kFlags))};
    if (!ends.reader || !ends.writer) return host::system_error(path_, errno);
    modes_.c_oflag &= ~OPOST;
    tcsetattr(ends.writer.get(), TCSANOW, &modes_);
    copy_size();
    return ends;
}

bool Terminal::copy_size() const {
    winsize size{};
    winsize before{};
    if (ioctl(real_, TIOCGWINSZ, &size) != 0 || ioctl(master_.get(), TIOCGWINSZ, &before) != 0) return false;
    ioctl(master_.get(), TIOCSWINSZ, &size);
    return size.ws_row != before.ws_row || size.ws_col != before.ws_col;
}

void Terminal::copy_modes_back(pid_t job) {
    termios wanted{};
    termios present{};
    if (tcgetattr(master_.get(), &wanted) != 0 || same_modes(wanted, modes_)) return;
    // In the background, the terminal is the shell's.
    if (tcgetpgrp(real_) != getpgrp() || tcgetattr(real_, &present) != 0) return;
    modes_ = wanted;
    wanted.c_cflag = present.c_cflag;
    wanted.c_oflag = (wanted.c_oflag & ~OPOST) | (present.c_oflag & OPOST);
    tcsetattr(real_, TCSANOW, &wanted);
    keys_.close();
    if ((wanted.c_lflag & ICANON) == 0 && is_read_by(job))
        keys_ = Descriptor(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

// The descriptors that we hand out are for writing too, so a read-only one was opened for keys.
bool Terminal::is_read_by(pid_t job) const {
    const auto& host = host::real();
    for (const int pid : ProcessTree(host, job).refresh()) {
        const auto folder = proc_path(pid, "fd/");
        for (const auto& entry : host.list(folder).value_or({})) {
            struct stat link{};
            if (host.read_link(folder + entry.name).value_or("") == path_ &&
                lstat((folder + entry.name).c_str(), &link) == 0 && (link.st_mode & S_IWUSR) == 0)
                return true;
        }
    }
    return false;
}

void Terminal::pass_keys() {
    std::array<char, 256> typed{};
    const auto count = read(keys_.get(), typed.data(), typed.size());
    const bool passed = count > 0 && write(master_.get(), typed.data(), count) >= 0;
    if (!passed && (count == 0 || errno != EAGAIN)) keys_.close();
}

}  // namespace cuwhy::watch
