#include "watch/relay/linux/bystander.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "watch/relay/linux/spawn.hpp"

namespace cuwhy::watch {
namespace {

// Schedulers signal the processes of a job one by one.
constexpr timespec kSignalSpread{0, 50'000'000};

// Or `pkill cuwhy` would look like a signal to everyone, and never reach the job.
void take_neutral_name() {
    constexpr char kName[] = "bystander";
    prctl(PR_SET_NAME, kName);
    const std::size_t size = host::real().read("/proc/self/cmdline").value_or("").size();
    if (size < sizeof kName) return;
    std::memset(program_invocation_name, 0, size);
    std::memcpy(program_invocation_name, kName, sizeof kName);
}

[[noreturn]] void stand_by(int socket) {
    take_neutral_name();
    close_all_but({socket});
    for (unsigned char number = 0; read(socket, &number, 1) == 1;) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        write_all(socket, sigtimedwait(&only, nullptr, &kSignalSpread) == number ? "y" : "n");
    }
    _exit(0);
}

}  // namespace

Bystander::Bystander() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    socket_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ != 0) return;
    die_with(parent);
    stand_by(theirs.get());
}

Bystander::~Bystander() {
    // Once it has been reaped, its number may be another's.
    if (pid_ <= 0 || waitpid(pid_, nullptr, WNOHANG) != 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool Bystander::also_got(const siginfo_t& signal) {
    const char number = static_cast<char>(signal.si_signo);
    char answer = 0;
    if (socket_ && write(socket_.get(), &number, 1) == 1 &&
        await_events(socket_.get(), POLLIN, Duration(2000)) && read(socket_.get(), &answer, 1) == 1)
        return answer == 'y';
    socket_.close();
    return signal.si_code == SI_KERNEL;  // the terminal's keys
}

}  // namespace cuwhy::watch
