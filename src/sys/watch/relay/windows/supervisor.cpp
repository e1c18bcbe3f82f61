#include "watch/relay/supervisor.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "host/shared_library.hpp"
#include "host/terminal.hpp"
#include "host/windows/process.hpp"
#include "watch/relay/rerun.hpp"
#include "watch/relay/screen.hpp"
#include "watch/relay/windows/console.hpp"
#include "watch/relay/windows/queue_feed.hpp"

namespace cuwhy::watch {
namespace {

using namespace std::chrono_literals;

std::atomic<int> interrupts_of_job = 0;

bool is_same_place(HANDLE first, HANDLE second) {
    const auto kernel = host::SharedLibrary::open("kernelbase.dll");
    auto* const compare =
        kernel ? kernel->function<BOOL WINAPI(HANDLE, HANDLE)>("CompareObjectHandles") : nullptr;
    return first == second || (compare != nullptr && compare(first, second) != 0);
}

// Copies a pipe to where the job's stream would have gone, and to the feed. Its thread may outlive the job,
// whose children can keep the pipe open.
class Channel {
public:
    explicit Channel(host::Pipe pipe) : pipe_(std::move(pipe)) {}

    HANDLE jobs_end() const { return pipe_.writer.get(); }
    bool lost_output() const { return lost_output_; }
    void close_jobs_end() { pipe_.writer.close(); }

    void relay(HANDLE destination, std::size_t stream, QueueFeed& feed) {
        std::string buffer(std::size_t{1} << 16, '\0');
        DWORD count = 0;
        while (ReadFile(pipe_.reader.get(), buffer.data(), static_cast<DWORD>(buffer.size()), &count,
                        nullptr) != 0) {
            ++turns_;
            feed.add(stream, {buffer.data(), count});
            const DWORD error = host::write_all(destination, {buffer.data(), count});
            lost_output_ = error != 0 && error != ERROR_NO_DATA && error != ERROR_BROKEN_PIPE;
            ++turns_;
            if (error != 0) break;  // the job must learn that its reader has left
        }
        pipe_.reader.close();
        done_ = true;
    }

    // Until the pipe ends or falls silent, or a child that the job left behind has had its second.
    void drain() const {
        Clock::duration patience = 1s;
        for (Clock::duration quiet{}; !done_ && quiet < 200ms && patience > 0s && !asked_to_hurry();) {
            const unsigned before = turns_;
            const auto start = Clock::now();
            std::this_thread::sleep_for(1ms);
            const auto slept = Clock::now() - start;  // Windows may make 16 ms of it
            const bool is_writing = turns_ % 2 == 1;
            quiet = turns_ == before && !is_writing ? quiet + slept : Clock::duration();
            if (!is_writing) patience -= slept;
        }
    }

private:
    host::Pipe pipe_;
    std::atomic<unsigned> turns_ = 0;  // odd while it writes
    std::atomic<bool> done_ = false;
    std::atomic<bool> lost_output_ = false;
};

// A console goes to the job as it is, with its colours, width and encoding, and is read when the job has
// ended.
class Streams {
public:
    Result<Done> open() {
        for (const std::size_t stream : {1, 2}) {
            if (ours_[stream] == nullptr) continue;
            if (host::is_console(ours_[stream])) {
                console_ = ours_[stream];
            } else if (stream == 2 && is_same_place(ours_[1], ours_[2])) {
                jobs[2] = jobs[1];  // which keeps their order
            } else if (auto pipe = host::Pipe::make()) {
                channels_[stream] = std::make_shared<Channel>(std::move(*pipe));
                jobs[stream] = channels_[stream]->jobs_end();
            } else {
                return Error{pipe.error().message};
            }
        }
        before_ = console_lines(console_, CursorsRow::left_out);
        return Done{};
    }

    void relay(const std::shared_ptr<QueueFeed>& feed) const {
        for (const auto& [stream, channel] : channels_) {
            channel->close_jobs_end();
            std::thread([=, to = ours_[stream]] { channel->relay(to, stream - 1, *feed); }).detach();
        }
    }

    void drain() const {
        for (const auto& [stream, channel] : channels_) channel->drain();
    }

    bool lost_output() const {
        return std::ranges::any_of(channels_, [](const auto& entry) { return entry.second->lost_output(); });
    }

    ScreenText on_console() const {
        if (console_ == nullptr) return {};
        return written_between(before_, console_lines(console_, CursorsRow::included));
    }

    std::array<HANDLE, 3> jobs{GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                               GetStdHandle(STD_ERROR_HANDLE)};

private:
    const std::array<HANDLE, 3> ours_ = jobs;
    std::map<std::size_t, std::shared_ptr<Channel>> channels_;
    HANDLE console_ = nullptr;
    std::vector<std::string> before_;
};

std::future<void> start_analyst(const Supervision& supervision, const std::shared_ptr<QueueFeed>& feed) {
    std::packaged_task<void()> task([analyst = supervision.analyst, feed] { analyst(*feed); });
    auto analysis = task.get_future();
    std::thread(std::move(task)).detach();
    return analysis;
}

bool await_analyst(std::future<void>& analysis, Duration limit) try {
    auto deadline = Clock::now() + limit;
    while (analysis.wait_for(100ms) != std::future_status::ready) {
        if (asked_to_hurry()) deadline = std::min(deadline, Clock::now() + 5s);
        if (Clock::now() > deadline) return false;
    }
    analysis.get();
    return true;
} catch (const std::exception&) {
    return false;
}

}  // namespace

void prepare_to_supervise() {
    count_interrupts();
}

bool asked_to_hurry() {
    return interrupts() > interrupts_of_job;
}

Result<Ending> supervise(const Job& job, const Supervision& supervision) {
    Streams streams;
    if (const auto opened = streams.open(); !opened) return opened.error();
    const auto start = Clock::now();
    const auto group = host::ProcessGroup::start({job.command, job.variables, streams.jobs, true});
    if (!group) return group.error();
    const auto feed = std::make_shared<QueueFeed>();
    feed->send({.kind = Notice::Kind::started, .pid = group->pid()});
    auto analysis = start_analyst(supervision, feed);
    streams.relay(feed);

    std::optional<int> status;
    while (!status) status = group->await_end(1h);
    group->set_free();
    interrupts_of_job = interrupts();
    Ending ending{.status = *status, .took = since(start)};
    ending.interrupted = interrupts_of_job > 0 || ending.fatal_signal() == kSigInt;
    streams.drain();
    ending.lost_output = streams.lost_output();

    const auto screen = streams.on_console();
    feed->add(1, screen.text);
    feed->send({.kind = Notice::Kind::ended, .ending = ending, .scrolled_away = !screen.is_whole});
    if (await_analyst(analysis, supervision.analysis_limit)) return ending;
    host::write_stream(host::Stream::err,
                       "cuwhy: the job " + ending.describe() + ", but its analysis did not finish\n");
    end_like(ending);  // the analyst may still be using what our caller holds
}

void end_like(const Ending& ending) {
    ExitProcess(static_cast<UINT>(ending.status));
}

Result<Done> overwrite(const std::string& path, std::string_view bytes) {
    const auto file = host::open_file(path, GENERIC_WRITE, OPEN_ALWAYS);
    if (!file) return host::windows_error(path);
    SetEndOfFile(file.get());
    if (const DWORD code = host::write_all(file.get(), bytes)) return host::windows_error(path, code);
    return Done{};
}

}  // namespace cuwhy::watch
