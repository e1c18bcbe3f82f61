#pragma once

#include <cstdint>
#include <string>

#include "formats/text/json_cursor.hpp"

namespace cuwhy::formats {

// False only if no record opens in this piece of a text.
bool may_hold_a_record(std::string_view piece);

// Replaces each log record that is written as JSON by its text, on the same line. All other text
// passes through without a copy.
class JsonLines {
public:
    explicit JsonLines(TextWriter output) : output_(std::move(output)) {}

    void write(std::string_view piece);
    void finish();
    // Whether a line was left as it is because it exceeds kMaxRecordSize.
    bool saw_long_record() const { return saw_long_record_; }

private:
    enum class State { seeking, rest_of_line, holding };

    void continue_line(std::string_view& piece);
    void write_held();

    TextWriter output_;
    State state_ = State::seeking;
    char last_ = '\n';       // the last character of the previous piece
    std::string held_;       // a line, from its first brace, that continues in the next piece
    bool prefixed_ = false;  // whether text precedes that brace
    std::string batch_;      // unpacked records, so that the output gets large pieces
    bool saw_long_record_ = false;
};

}  // namespace cuwhy::formats
