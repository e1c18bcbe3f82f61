#include "formats/text/json_cursor.hpp"

#include <algorithm>
#include <utility>

#include "util/text.hpp"
#include "util/utf8.hpp"

namespace cuwhy::formats {
namespace {

constexpr std::size_t kShortValueSize = 256;

constexpr bool in_json_literal(char c) {
    return is_alnum(c) || c == '-' || c == '+' || c == '.';
}

}  // namespace

bool JsonCursor::fill() {
    if (!rest_.empty()) return true;
    if (input_ == nullptr) return false;
    rest_ = input_->next().value_or({});
    over_limit_ = rest_.size() > allowance_;
    if (over_limit_) rest_ = {};
    allowance_ -= rest_.size();
    if (rest_.empty()) input_ = nullptr;
    return !rest_.empty();
}

char JsonCursor::take() {
    if (!fill()) {
        failed_ = true;
        return 0;
    }
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
}

char JsonCursor::peek() {
    for (; !failed_ && fill(); rest_.remove_prefix(1)) {
        if (!is_space(rest_.front())) return rest_.front();
    }
    return 0;
}

bool JsonCursor::accept(char expected) {
    if (peek() != expected) return false;
    rest_.remove_prefix(1);
    return true;
}

bool JsonCursor::more(char closer, bool first) {
    if (accept(closer)) return false;
    if (!first && !accept(',')) failed_ = true;
    return !failed_ && !accept(closer);  // editing by hand leaves trailing commas
}

std::string JsonCursor::read_key() {
    if (peek() != '"') failed_ = true;
    std::string key = read_short();
    if (!accept(':')) failed_ = true;
    return key;
}

char32_t JsonCursor::read_escape() {
    const char kind = take();
    if (const auto at = std::string_view("nrtbf").find(kind); at != std::string_view::npos) {
        return "\n\r\t\b\f"[at];
    }
    if (kind != 'u') return static_cast<unsigned char>(kind);
    char32_t code = 0;
    for (int i = 0; i < 4; ++i) {
        const auto digit = std::string_view("0123456789abcdef").find(to_lower(take()));
        if (digit == std::string_view::npos) {
            failed_ = true;
            return 0;
        }
        code = code * 16 + static_cast<char32_t>(digit);
    }
    return code;
}

void JsonCursor::scan_string(const TextWriter* write) {
    char32_t high = 0;
    std::string character;
    while (!failed_) {
        const auto size = static_cast<std::size_t>(
            std::find_if(rest_.begin(), rest_.end(), [](char c) { return c == '"' || c == '\\'; }) -
            rest_.begin());
        if (write != nullptr && size > 0) (*write)(rest_.substr(0, size));
        rest_.remove_prefix(size);
        if (rest_.empty()) {
            failed_ = !fill();
            continue;
        }
        if (take() == '"') return;
        const char32_t code = read_escape();
        const char32_t before = std::exchange(high, is_high_surrogate(code) ? code : 0);
        if (write == nullptr || failed_ || high != 0) continue;
        character.clear();
        append_utf8(character, before != 0 && is_low_surrogate(code) ? join_surrogates(before, code) : code);
        (*write)(character);
    }
}

void JsonCursor::read_string(const TextWriter& write) {
    if (!accept('"')) return skip();
    scan_string(&write);
}

std::string JsonCursor::read_short() {
    std::string value;
    if (!in_json_literal(peek())) {
        read_string([&](std::string_view part) { value += part.substr(0, kShortValueSize - value.size()); });
        return value;
    }
    for (; fill() && in_json_literal(rest_.front()); rest_.remove_prefix(1)) {
        if (value.size() < kShortValueSize) value += rest_.front();
    }
    return value;
}

void JsonCursor::skip() {
    if (in_json_literal(peek())) {
        while (fill() && in_json_literal(rest_.front())) rest_.remove_prefix(1);
        return;
    }
    if (peek() != '"' && peek() != '{' && peek() != '[') failed_ = true;
    // Counts brackets instead of recursing, so that no depth is too great.
    for (std::uint64_t depth = 0; !failed_;) {
        const char c = take();
        if (c == '"') scan_string(nullptr);
        if (c == '{' || c == '[') ++depth;
        if (c == '}' || c == ']') --depth;
        if (depth == 0) return;
    }
}

}  // namespace cuwhy::formats
