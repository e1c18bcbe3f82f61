#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "model/evidence.hpp"

namespace cuwhy::read {

// Where `SomeError: message` starts in a line, if it holds one.
std::optional<std::size_t> find_exception(std::string_view text);

// Follows Python's tracebacks, as CPython, IPython and rich print them, one for each rank.
class TracebackReader {
public:
    enum class Line {
        other,
        frame,          // or the line of code that a frame ran
        exception,      // a name where the frames end, which need not say "Error"
        quoted_source,  // shown around that line, but not run
        chain,          // says that the next exception came of the last
    };

    Line read(std::string_view text, bool is_indented, const Place& place);
    // The frames that led to an error on this rank.
    std::vector<Frame> frames(std::optional<int> rank) const;
    // The exception has been printed: what follows is no longer its traceback.
    void close(std::optional<int> rank);
    bool is_open() const { return lines_left_ > 0; }

private:
    struct Stack {
        std::vector<Frame> frames;
        bool awaits_code = false;
        bool awaits_exception = false;
        bool quotes_source = false;
        bool keeps_indentation = false;  // which a paste may have lost
        bool closed = false;
    };

    void push(Stack& stack, Frame frame);
    bool read_cpython_frames(std::string_view text, const Place& place, Stack& stack);
    bool read_notebook_frame(std::string_view text, const Place& place, Stack& stack);

    std::map<int, Stack> stacks_;
    int lines_left_ = 0;  // until a traceback with no further frame counts as over
};

}  // namespace cuwhy::read
