#include "watch/relay/supervisor.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "watch/relay/linux/bystander.hpp"
#include "watch/relay/linux/channel.hpp"
#include "watch/relay/linux/spawn.hpp"
#include "watch/relay/linux/tap.hpp"

namespace cuwhy::watch {
namespace {

bool asks_to_end(int signal) {
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

bool asks_to_stop(int signal) {
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

// The next signal, or none after a tenth of a second.
std::optional<siginfo_t> next_signal() {
    constexpr timespec kTick{0, 100'000'000};
    sigset_t all;
    sigfillset(&all);
    siginfo_t signal{};
    while (sigtimedwait(&all, &signal, &kTick) < 0) {
        if (errno != EINTR) return std::nullopt;  // EINTR: we were stopped, and a SIGCONT is waiting
    }
    return signal;
}

class Supervisor {
public:
    explicit Supervisor(const Supervision& supervision) : supervision_(supervision) {}
    Supervisor(const Supervisor&) = delete;
    Supervisor& operator=(const Supervisor&) = delete;
    ~Supervisor() { dismiss_analyst(); }

    Result<Ending> run(const Job& job) {
        take_over_process();
        if (const auto started = start_analyst(); !started) return Error{started.error().message};
        const auto pid = spawn_job(job, open_channels());
        if (!pid) return pid.error();
        job_ = *pid;
        const auto start = Clock::now();
        bystander_.emplace();
        tap_->send({.kind = Notice::Kind::started, .pid = job_});
        for (auto& channel : channels_) channel->start(job_, *tap_);

        while (!ending_) {
            if (const auto signal = next_signal()) handle(*signal);
            if (stopped_by_ != 0) stop_with_job();
            tap_->flush();
            notice_stall();
        }
        ending_->took = since(start);
        ending_->interrupted = interrupted_;
        finish();
        return *ending_;
    }

private:
    Result<Done> start_analyst() {
        auto output = make_pipe();
        auto notices = make_pipe();
        if (!output || !notices) return output ? notices.error() : output.error();
        const pid_t parent = getpid();
        analyst_ = fork();
        if (analyst_ == 0) {
            die_with(parent);
            output->writer.close();
            notices->writer.close();
            PipeFeed feed(std::move(output->reader), std::move(notices->reader));
            analyse(feed);
        }
        tap_.emplace(std::move(output->writer), std::move(notices->writer));
        return Done{};
    }

    [[noreturn]] void analyse(Feed& feed) const try {
        supervision_.analyst(feed);
        std::fflush(nullptr);
        _exit(0);
    } catch (const std::exception&) {
        _exit(1);
    }

    // Streams that lead to one place share a channel, which keeps their order.
    Plumbing open_channels() {
        Plumbing plumbing;
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
            if (!channels_.empty() && same_file(STDOUT_FILENO, stream)) {
                plumbing.streams[stream] = plumbing.streams[STDOUT_FILENO];
            } else if (auto channel = Channel::open(stream)) {
                plumbing.streams[stream] = channel->jobs_end();
                channels_.push_back(std::move(channel));
            }
        }
        return plumbing;
    }

    void handle(const siginfo_t& signal) {
        const int number = signal.si_signo;
        if (number == SIGCHLD) return reap();
        if (number == SIGWINCH || number == SIGCONT) resize();
        if (number == SIGCONT) {
            stop_asked_ = false;
            active_ = Clock::now();
        }
        stop_asked_ |= asks_to_stop(number);
        interrupted_ |= asks_to_end(number);

        const bool to_all = bystander_->also_got(signal);
        const bool from_inside = signal.si_code <= 0 && (signal.si_pid == getpid() || signal.si_pid == job_);
        if (from_inside) return;
        if (!to_all) {
            kill(job_, number);
        } else if (getpgid(job_) == job_) {
            kill(-job_, number);  // it has left our group, as `timeout` does
        }
    }

    // The job may have asked for the size before we had copied it, so it is told again.
    void resize() {
        bool changed = false;
        for (const auto& channel : channels_) changed |= channel->resize();
        if (changed) kill(0, SIGWINCH);
    }

    // Every child, since a container's first process inherits all orphans.
    void reap() {
        int status = 0;
        for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
            if (pid == job_) stopped_by_ = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
            if (WIFSTOPPED(status) || WIFCONTINUED(status)) continue;
            if (pid == job_) {
                ending_ = ending_of(status);
            } else if (pid == analyst_) {
                analyst_ = -1;
                analysed_ = status == 0;
            }
        }
    }

    // The shell waits for us to stop. A job that a debugger or scheduler stopped alone will be continued
    // alone, so then we must go on.
    void stop_with_job() {
        if (!stop_asked_ && !(asks_to_stop(stopped_by_) && isatty(STDIN_FILENO))) return;
        std::this_thread::sleep_for(Duration(100));  // for its last output and terminal modes
        reap();
        if (stopped_by_ == 0) return;
        suffer(asks_to_stop(stopped_by_) ? stopped_by_ : SIGTSTP);
        stopped_by_ = 0;
        active_ = Clock::now();
    }

    // Once for each silence.
    void notice_stall() {
        if (!supervision_.stall || ending_) return;
        if (std::any_of(channels_.begin(), channels_.end(), [](const auto& one) { return one->writing(); }))
            active_ = Clock::now();
        const auto silence = since(std::max(active_, tap_->last_output()));
        if (silence < *supervision_.stall || stall_noticed_ > tap_->last_output()) return;
        stall_noticed_ = Clock::now();
        tap_->send({.kind = Notice::Kind::stalled, .pid = job_, .silence = silence});
    }

    void finish() {
        bystander_.reset();
        finish_channels();
        ending_->lost_output = std::ranges::any_of(channels_, &Channel::lost_output);
        for (auto& channel : channels_) channel->hand_over();
        if (!ending_->failed() && !supervision_.analyse_success) return;
        tap_->send({.kind = Notice::Kind::ended, .silence = since(tap_->last_output()), .ending = *ending_});
        await_analyst();
    }

    // A reader that has stopped reading can hold the last output up for ever, so signals must act again.
    void finish_channels() {
        sigset_t endings;
        sigemptyset(&endings);
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&endings, signal);
        constexpr timespec kNoWait{};
        while (sigtimedwait(&endings, nullptr, &kNoWait) > 0) ending_->interrupted = true;
        pthread_sigmask(SIG_UNBLOCK, &endings, nullptr);
        for (auto& channel : channels_) channel->finish();
        pthread_sigmask(SIG_BLOCK, &endings, nullptr);
    }

    void await_analyst() {
        auto deadline = Clock::now() + supervision_.analysis_limit;
        while (analyst_ > 0 && Clock::now() < deadline) {
            const int signal = next_signal().value_or(siginfo_t{}).si_signo;
            if (signal == SIGTSTP) suffer(signal);
            if (asks_to_end(signal)) {
                kill(analyst_, SIGTERM);
                deadline = std::min(deadline, Clock::now() + std::chrono::seconds(5));
            }
            reap();
        }
        if (!analysed_)
            write_all(STDERR_FILENO,
                      "cuwhy: the job " + ending_->describe() + ", but its analysis did not finish\n");
    }

    // Without waiting long: reading about a process that is stuck in a driver can get the reader stuck.
    void dismiss_analyst() const {
        if (analyst_ <= 0) return;
        kill(analyst_, SIGKILL);
        const auto start = Clock::now();
        while (waitpid(analyst_, nullptr, WNOHANG) == 0 && since(start) < Duration(500)) next_signal();
    }

    const Supervision& supervision_;
    std::optional<Tap> tap_;
    std::optional<Bystander> bystander_;
    std::vector<std::unique_ptr<Channel>> channels_;
    pid_t job_ = -1;
    pid_t analyst_ = -1;
    std::optional<Ending> ending_;
    Clock::time_point active_ = Clock::now();  // when the job was last continued, or held up by us
    Clock::time_point stall_noticed_;
    int stopped_by_ = 0;
    bool stop_asked_ = false;
    bool interrupted_ = false;
    bool analysed_ = false;
};

}  // namespace

void prepare_to_supervise() {
    take_over_process();
}

Result<Ending> supervise(const Job& job, const Supervision& supervision) {
    return Supervisor(supervision).run(job);
}

}  // namespace cuwhy::watch
