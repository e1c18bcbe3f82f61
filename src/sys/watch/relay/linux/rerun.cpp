#include "watch/relay/rerun.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include "watch/relay/linux/descriptors.hpp"
#include "watch/relay/linux/spawn.hpp"

namespace cuwhy::watch {
namespace {

class Rerun {
public:
    Rerun(pid_t pid, Descriptor output, const Observer& observer)
        : pid_(pid), output_(std::move(output)), observer_(observer) {}

    // Leaves the job unreaped, which keeps the number of its group from being reused.
    bool await_end(Duration time, bool can_be_hurried) {
        const auto start = Clock::now();
        while (since(start) < time && !(can_be_hurried && asked_to_hurry())) {
            read_some(Duration(20));
            siginfo_t ended{};
            if (waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0)
                return true;
        }
        return false;
    }

    // Stragglers would hold GPU memory that the next rerun needs.
    Ending clear_away() {
        kill(-pid_, SIGKILL);
        await_end(Duration(2000), false);
        const auto start = Clock::now();
        while (since(start) < Duration(2000) && read_some(Duration(0))) continue;
        int status = SIGKILL;
        waitpid(pid_, &status, WNOHANG);
        return ending_of(status);
    }

private:
    bool read_some(Duration wait) {
        if (!await_events(output_.get(), POLLIN, wait)) return false;
        const auto count = read(output_.get(), buffer_.data(), buffer_.size());
        if (count <= 0) {
            output_.close();
            return false;
        }
        observer_.output({buffer_.data(), static_cast<std::size_t>(count)});
        return true;
    }

    pid_t pid_;
    Descriptor output_;
    const Observer& observer_;
    std::string buffer_ = std::string(std::size_t{64} << 10, '\0');
};

}  // namespace

// The supervisor passes it on as a SIGTERM, which stays pending.
bool asked_to_hurry() {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1;
}

Result<Ending> rerun(const Job& job, Duration limit, const Observer& observer) {
    auto output = make_pipe();
    if (!output) return output.error();
    const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    const int writer = output->writer.get();
    const auto start = Clock::now();
    const auto pid = spawn_job(job, {.streams = {nothing.get(), writer, writer}, .own_session = true});
    if (!pid) return pid.error();
    output->writer.close();
    observer.started(*pid);

    Rerun running(*pid, std::move(output->reader), observer);
    const bool ended = running.await_end(limit, true);
    const auto took = since(start);
    if (!ended) {
        kill(-*pid, SIGTERM);  // first, so that a launcher can end its workers
        running.await_end(Duration(2000), false);
    }
    Ending ending = running.clear_away();
    ending.interrupted = !ended;
    ending.timed_out = !ended;
    ending.took = took;
    return ending;
}

}  // namespace cuwhy::watch
