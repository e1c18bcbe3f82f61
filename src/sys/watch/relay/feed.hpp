#pragma once

#include <string>

#include "watch/job.hpp"

// The one-way link from the relay of the job's output to its analyst.
namespace cuwhy::watch {

struct Notice {
    enum class Kind { started, stalled, ended };

    Kind kind = Kind::ended;
    int pid = 0;
    Duration silence{};  // so far
    Ending ending;
    bool output_lost = false;
    bool scrolled_away = false;  // the start of what it wrote to Windows's console
};

// The analyst's end.
class Feed {
public:
    virtual ~Feed() = default;

    // Hands all output that precedes the next notice to `take`. Nothing comes back once the relay is gone.
    template <typename Take>
    std::optional<Notice> next_notice(Take&& take) {
        for (auto text = next_output(); !text.empty(); text = next_output()) take(text);
        return read_notice();
    }

    // Whether the job has printed more than has been handed over.
    virtual bool has_output() const = 0;

private:
    // Empty when only a notice, or the end, is left.
    virtual std::string_view next_output() = 0;
    virtual std::optional<Notice> read_notice() = 0;
};

// Adds one stream's bytes to `merged` by whole lines, and keeps the rest in `unfinished`.
void merge_lines(std::string_view bytes, std::string& unfinished, std::string& merged);
// Adds that rest too, since a notice must follow all that was printed.
void merge_unfinished(std::string& unfinished, std::string& merged);

}  // namespace cuwhy::watch
