#include "formats/text/json_lines.hpp"

#include <utility>

#include "formats/limits.hpp"
#include "formats/text/log_record.hpp"
#include "util/text.hpp"

namespace cuwhy::formats {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Python's {'loss': 0.3} is turned away here, before any parsing.
bool may_open_record(std::string_view text) {
    return text.starts_with("{\"") || text.starts_with("{ \"") || text == "{" || text == "{ ";
}

}  // namespace

bool may_hold_a_record(std::string_view piece) {
    return contains(piece, "{\"") || contains(piece, "{ \"") || piece.ends_with('{') || piece.ends_with("{ ");
}

void JsonLines::write(std::string_view piece) {
    if (piece.empty()) return;
    const char before = std::exchange(last_, piece.back());
    const char* const start = piece.data();
    continue_line(piece);

    std::size_t written = 0;
    std::string text;
    for (std::size_t at = piece.find('{'); at != kNowhere;) {
        const auto line_end = piece.find('\n', at);
        const auto line = piece.substr(at, line_end - at);
        const char previous = line.data() == start ? before : *(line.data() - 1);
        const bool prefixed = previous != '\n';
        const bool candidate = (!prefixed || previous == ' ' || previous == '\t') && may_open_record(line);
        if (line_end == kNowhere) {
            state_ = candidate ? State::holding : State::rest_of_line;
            if (!candidate) break;
            held_ = line;
            prefixed_ = prefixed;
            piece = piece.substr(0, at);
            break;
        }
        if (candidate && unpack_record(line, prefixed, text)) {
            batch_.append(piece.substr(written, at - written)).append(text);
            written = line_end;
        }
        at = piece.find('{', line_end);
    }
    if (!batch_.empty()) output_(batch_);
    batch_.clear();
    if (written < piece.size()) output_(piece.substr(written));
}

// Deals with the part of `piece` that belongs to a line of the previous one.
void JsonLines::continue_line(std::string_view& piece) {
    if (state_ == State::seeking) return;
    const auto rest = piece.substr(0, piece.find('\n'));
    piece.remove_prefix(rest.size());
    if (state_ == State::holding && held_.size() + rest.size() > kMaxRecordSize) {
        output_(held_);
        saw_long_record_ = true;
        state_ = State::rest_of_line;
    }
    if (state_ == State::holding) {
        held_ += rest;
        if (!piece.empty()) write_held();
    } else if (!rest.empty()) {
        output_(rest);
    }
    if (!piece.empty()) state_ = State::seeking;
}

void JsonLines::write_held() {
    std::string text;
    const bool unpacked = may_open_record(held_) && unpack_record(held_, prefixed_, text);
    const std::string& line = unpacked ? text : held_;
    if (!line.empty()) output_(line);
}

void JsonLines::finish() {
    if (state_ == State::holding) write_held();
    state_ = State::seeking;
}

}  // namespace cuwhy::formats
