#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string>

#include "watch/relay/descriptors.hpp"

// The one-way link from the process that relays the job's output to the process that analyses it.
namespace cuwhy::watch {

struct Notice {
    enum class Kind { started, stalled, ended };

    Kind kind = Kind::ended;
    int pid = 0;
    Duration silence{};  // so far
    Ending ending;
    bool output_lost = false;
};

// The relay's end. A slow or dead analyst costs the job next to nothing: output is skipped instead.
class Tap {
public:
    Tap(Descriptor output, Descriptor notices);

    // From any thread. The two streams are merged by whole lines.
    void add(std::size_t stream, std::string_view bytes);
    // Sends what the analyst can take at once.
    void flush();
    // After all output so far, unfinished lines included.
    void send(Notice notice);
    Clock::time_point last_output() const { return last_output_; }

private:
    void write_backlog();
    void shrink_backlog(std::size_t size, Clock::duration& patience);

    Descriptor output_;
    Descriptor notices_;
    std::mutex mutex_;
    std::array<std::string, 2> unfinished_;
    std::string backlog_;
    std::atomic<Clock::time_point> last_output_{Clock::now()};
    Clock::duration patience_;
    bool lost_ = false;
};

// The analyst's end.
class Feed {
public:
    Feed(Descriptor output, Descriptor notices) : output_(std::move(output)), notices_(std::move(notices)) {}

    // Hands all output that precedes the next notice to `take`. Nothing comes back once the relay is gone.
    template <typename Take>
    std::optional<Notice> next_notice(Take&& take) {
        for (auto text = next_output(); !text.empty(); text = next_output()) take(text);
        return read_notice();
    }

    // Whether the job has printed more than has been handed over.
    bool has_output() const;

private:
    std::string_view next_output();
    std::optional<Notice> read_notice();

    Descriptor output_;
    Descriptor notices_;
    std::string buffer_;
};

}  // namespace cuwhy::watch
