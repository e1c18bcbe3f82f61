#include "repair/guarded_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "host/c_strings.hpp"
#include "host/descriptor.hpp"

namespace cuwhy::repair {
namespace {

// The guard reads these from a pipe, or else the process group of the installer that now runs.
constexpr pid_t kNoInstaller = 0;
constexpr pid_t kKeepFolder = -1;
constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

volatile std::sig_atomic_t line_to_guard = -1;
volatile std::sig_atomic_t guard_process = 0;

void tell_guard(int line, pid_t message) {
    [[maybe_unused]] const auto written = write(line, &message, sizeof message);
}

int await_status(pid_t pid) {
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void clear_and_end(int signal) {
    close(line_to_guard);
    await_status(guard_process);
    std::signal(signal, SIG_DFL);
    raise(signal);
}

// Leaves alone a signal that we were started to ignore, as by nohup.
void handle_endings(void (*handler)(int)) {
    for (const int signal : kEndingSignals) {
        if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
}

[[noreturn]] void guard(int line, const std::string& path, bool is_ours, const std::string& scratch) {
    setsid();
    handle_endings(SIG_IGN);
    pid_t last = kNoInstaller;
    for (pid_t message = 0; read(line, &message, sizeof message) == sizeof message;) last = message;
    if (last > 0) kill(-last, SIGKILL);
    if (last != kKeepFolder) clear_folder(path, is_ours);
    clear_folder(scratch, true);
    _exit(0);
}

// A second process does the clearing: it outlives even our SIGKILL.
class WatchedFolder final : public GuardedFolder {
public:
    WatchedFolder(host::Descriptor line, pid_t guard);
    WatchedFolder(const WatchedFolder&) = delete;
    WatchedFolder& operator=(const WatchedFolder&) = delete;
    ~WatchedFolder() override;

    Result<int> run(std::vector<std::string> command, const host::Variables& variables) const override;
    void keep() override { tell_guard(line_.get(), kKeepFolder); }

private:
    host::Descriptor line_;
    pid_t guard_;
};

}  // namespace

Result<std::unique_ptr<GuardedFolder>> GuardedFolder::open(const std::string& path,
                                                           const std::string& scratch) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return host::system_error("cannot make a pipe", errno);
    const host::Descriptor reader(ends[0]);
    host::Descriptor writer(ends[1]);
    const bool is_ours = mkdir(path.c_str(), 0777) == 0;
    if (!is_ours && errno != EEXIST) return host::system_error(path, errno);
    // The guard inherits the lock. A file system that has no locks does without.
    const host::Descriptor lock(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return Error{"another cuwhy is building in " + path};
    // The user may have taken long to answer.
    if (const auto free = can_build_in(host::real(), path); !free) return free.error();
    std::signal(SIGCHLD, SIG_DFL);  // while it is ignored, exit statuses are thrown away
    const pid_t pid = fork();
    if (pid == 0) {
        writer.close();
        guard(reader.get(), path, is_ours, scratch);
    }
    if (pid > 0)
        return std::unique_ptr<GuardedFolder>(std::make_unique<WatchedFolder>(std::move(writer), pid));
    const auto error = host::system_error("cannot start a process", errno);
    if (is_ours) rmdir(path.c_str());
    return error;
}

WatchedFolder::WatchedFolder(host::Descriptor line, pid_t guard) : line_(std::move(line)), guard_(guard) {
    line_to_guard = line_.get();
    guard_process = guard_;
    handle_endings(clear_and_end);
}

WatchedFolder::~WatchedFolder() {
    line_to_guard = -1;
    line_.close();
    await_status(guard_);
    handle_endings(SIG_DFL);
}

Result<int> WatchedFolder::run(std::vector<std::string> command, const host::Variables& variables) const {
    auto settings = host::settings_of(variables);
    const auto arguments = host::c_strings(command);
    const auto environment = host::c_strings(settings);
    const pid_t pid = fork();
    if (pid < 0) return host::system_error("cannot start a process", errno);
    if (pid == 0) {
        setsid();  // so that the guard can end it with its children, and no prompt waits for an answer
        tell_guard(line_.get(), getpid());
        dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execve(arguments[0], arguments.data(), environment.data());
        perror(arguments[0]);
        _exit(127);
    }
    const int status = await_status(pid);
    if (status == 0) tell_guard(line_.get(), kNoInstaller);
    return status;
}

}  // namespace cuwhy::repair
