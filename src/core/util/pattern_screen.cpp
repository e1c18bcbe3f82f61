#include "util/pattern_screen.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "util/text.hpp"

namespace cuwhy {
namespace {

constexpr auto kNowhere = std::string::npos;
constexpr char kNotAscii = '\x80';

// Coarse enough for a pattern that ignores case, which RE2 also does for Latin-1's letters.
char blurred(char c) {
    return (c & kNotAscii) != 0 ? kNotAscii : to_lower(c);
}

// Walks the pattern once. Each step takes the earliest place in the text at which its part could start, and
// returns the earliest at which it could end.
class Screen {
public:
    Screen(std::string_view pattern, std::string_view text) : rest_(pattern), text_(text) {
        std::ranges::transform(text_, text_.begin(), blurred);
    }

    bool passes() { return alternatives(0, false) != kNowhere || is_unsure_ || !rest_.empty(); }

private:
    // Where `is_anchored`, the part can start only at the start of the text.
    std::size_t alternatives(std::size_t start, bool is_anchored) {
        auto end = sequence(start, is_anchored);
        while (take('|')) end = std::min(end, sequence(start, is_anchored));
        return end;
    }

    std::size_t sequence(std::size_t at, bool is_anchored) {
        std::string literal;
        const auto find_literal = [&] {
            if (literal.empty()) return;
            at = is_anchored && !text_.starts_with(literal) ? kNowhere : text_.find(literal, at);
            is_anchored = false;
            if (at != kNowhere) at += literal.size();
            literal.clear();
        };
        while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
            if (take('(')) {
                find_literal();
                const auto end = group(at, std::exchange(is_anchored, false));
                if (repetition() != Repetition::optional) at = end;
                continue;
            }
            const bool is_an_anchor = rest_[0] == '^';
            const bool is_a_digit = rest_.starts_with("\\d");
            const auto byte = atom();
            const auto times = repetition();
            if (byte && times != Repetition::optional) literal += blurred(*byte);
            if (byte && times == Repetition::once) continue;
            find_literal();
            is_anchored = is_an_anchor && times == Repetition::once;
            if (is_a_digit && times != Repetition::optional) at = text_.find_first_of("0123456789", at);
        }
        find_literal();
        return at;
    }

    std::size_t group(std::size_t start, bool is_anchored) {
        if (take('?')) {
            const auto opening = rest_.find_first_of(":>)");
            is_unsure_ |= opening == kNowhere || rest_[opening] == ')';
            // With the flag m, each line has a start.
            is_unsure_ |= !rest_.starts_with('P') && contains(rest_.substr(0, opening), "m");
            skip(opening == kNowhere ? rest_.size() : opening + 1);
        }
        const auto end = alternatives(start, is_anchored);
        is_unsure_ |= !take(')');
        return end;
    }

    // Nothing for a class or an assertion.
    std::optional<char> atom() {
        const char first = next();
        if (first == '[') skip_class();
        if (first == '[' || first == '.' || first == '^' || first == '$') return std::nullopt;
        if (first != '\\') return first;
        const char escaped = next();
        if (!is_alnum(escaped)) return escaped;
        if (escaped == 'x' && !rest_.starts_with('{')) {
            const bool is_ascii = next() < '8';
            skip(1);
            return is_ascii ? std::nullopt : std::optional(kNotAscii);
        }
        is_unsure_ |= !contains("bBdDsSwWAzfnrtv", {&escaped, 1});
        return std::nullopt;
    }

    void skip_class() {
        take('^');
        take(']');
        while (!rest_.empty() && !take(']')) {
            is_unsure_ |= rest_.starts_with("[:");
            skip(rest_[0] == '\\' ? 2 : 1);
        }
    }

    enum class Repetition { once, optional, repeated };

    Repetition repetition() {
        auto times = Repetition::once;
        if (take('?') || take('*')) {
            times = Repetition::optional;
        } else if (take('+')) {
            times = Repetition::repeated;
        } else if (rest_.size() > 1 && rest_[0] == '{' && is_digit(rest_[1])) {
            times = rest_[1] == '0' ? Repetition::optional : Repetition::repeated;
            skip(rest_.find_first_not_of("0123456789,", 1));
            is_unsure_ |= !take('}');
        }
        if (times != Repetition::once) take('?');
        return times;
    }

    void skip(std::size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); }

    char next() {
        const char first = rest_.empty() ? '\0' : rest_[0];
        skip(1);
        return first;
    }

    bool take(char wanted) {
        const bool is_there = rest_.starts_with(wanted);
        if (is_there) skip(1);
        return is_there;
    }

    std::string_view rest_;
    std::string text_;
    bool is_unsure_ = false;  // the pattern has syntax that is not followed here
};

}  // namespace

bool could_match(std::string_view pattern, std::string_view text) {
    return Screen(pattern, text).passes();
}

}  // namespace cuwhy
