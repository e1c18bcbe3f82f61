#include "watch/relay/linux/spawn.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdio>

#include "host/c_strings.hpp"
#include "watch/relay/linux/descriptors.hpp"
#include "watch/relay/supervisor.hpp"

namespace cuwhy::watch {

const InheritedSignals& take_over_process() {
    static const InheritedSignals inherited = [] {
        InheritedSignals before;
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, &before.mask);
        // While SIGCHLD is ignored, the kernel throws exit statuses away.
        before.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
        for (int stream = 0; stream < 3; ++stream) {
            if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);  // closed again in the job
        }
        return before;
    }();
    return inherited;
}

Result<pid_t> spawn_job(const Job& job, const Plumbing& plumbing) {
    const auto& inherited = take_over_process();
    std::vector<std::string> words = job.command;
    auto settings = host::settings_of(job.variables);
    const auto arguments = host::c_strings(words);
    const auto environment = host::c_strings(settings);
    auto exec_error = make_pipe();
    if (!exec_error) return Error{exec_error.error().message};

    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid < 0) return Error{host::system_error("cannot start a process", errno).message};
    if (pid == 0) {
        die_with(parent);
        if (plumbing.own_session) setsid();
        for (int stream = 0; stream < 3; ++stream) {
            if (plumbing.streams[stream] >= 0) dup2(plumbing.streams[stream], stream);
        }
        if (inherited.ignores_children) signal(SIGCHLD, SIG_IGN);
        sigprocmask(SIG_SETMASK, &inherited.mask, nullptr);
        execvpe(arguments[0], arguments.data(), environment.data());
        const int code = errno;
        write_all(exec_error->writer.get(), {reinterpret_cast<const char*>(&code), sizeof code});
        _exit(127);
    }
    exec_error->writer.close();
    int code = 0;
    if (read(exec_error->reader.get(), &code, sizeof code) != sizeof code) return pid;
    waitpid(pid, nullptr, 0);
    return host::system_error(job.command[0], code);
}

Ending ending_of(int wait_status) {
    if (!WIFSIGNALED(wait_status)) return {.status = WEXITSTATUS(wait_status)};
    return {.status = 128 + WTERMSIG(wait_status), .signal = WTERMSIG(wait_status)};
}

void die_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(128 + SIGKILL);
}

void suffer(int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    ::signal(signal, SIG_DFL);
    raise(signal);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    pthread_sigmask(SIG_BLOCK, &only, nullptr);
}

void end_like(const Ending& ending) {
    std::fflush(nullptr);
    if (ending.signal != 0) {
        prctl(PR_SET_DUMPABLE, 0);  // our core file would replace the job's
        suffer(ending.signal);      // a container's first process survives this
    }
    _exit(ending.status);
}

}  // namespace cuwhy::watch
