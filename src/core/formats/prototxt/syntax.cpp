#include "formats/prototxt/syntax.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cuwhy::formats::prototxt {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_name_letter(char c) {
    return is_alnum(c) || c == '_';
}

// Each method returns false at the first fault, which it leaves in `fault_`.
class Parser {
public:
    explicit Parser(std::string_view text)
        : text_(text), at_(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0) {}

    Result<Document> run() {
        Field top{.value = {at_, text_.size()}, .is_block = true};
        while (more()) {
            if (!read_field(top, 0)) return fault_;
        }
        return Document{std::move(top), std::move(comments_)};
    }

private:
    bool fail(std::size_t offset, const std::string& complaint) {
        fault_ = error_at(text_, offset, complaint);
        return false;
    }

    bool fail_unclosed(std::size_t offset, const std::string& what) {
        fail(offset, "this " + what + " is never closed");
        fault_.code = kNeverClosed;
        return false;
    }

    bool expected(const std::string& what) {
        if (!more()) return fail(at_, "expected " + what + ", but the file ends");
        const char found = text_[at_];
        const bool printable = found > ' ' && found < '\x7f';
        return fail(at_, "expected " + what + (printable ? std::string(", not '") + found + "'" : ""));
    }

    // Skips space and comments.
    bool more() {
        while (at_ < text_.size()) {
            if (text_[at_] == '#') {
                const auto end = std::min(text_.find('\n', at_), text_.size());
                if (comments_.size() < kMostFields) comments_.push_back({at_, end});
                at_ = end;
            } else if (is_space(text_[at_])) {
                ++at_;
            } else {
                return true;
            }
        }
        return false;
    }

    bool next_is(std::string_view choices) {
        return more() && choices.find(text_[at_]) != std::string_view::npos;
    }

    bool take(std::string_view choices) {
        if (!next_is(choices)) return false;
        ++at_;
        return true;
    }

    bool read_name(Field& field) {
        field.begin = at_;
        if (text_[at_] == '[') {  // an extension
            const auto close = text_.find_first_of("]\n", at_);
            if (close == std::string_view::npos || text_[close] != ']') return fail_unclosed(at_, "[");
            at_ = close + 1;
        } else {
            if (!is_name_letter(text_[at_]) || is_digit(text_[at_])) return expected("a field's name");
            while (at_ < text_.size() && is_name_letter(text_[at_])) ++at_;
        }
        field.name = text_.substr(field.begin, at_ - field.begin);
        return true;
    }

    bool read_field(Field& parent, int depth) {
        Field named;
        if (!read_name(named)) return false;
        const bool colon = take(":");
        if (!take("[")) {
            if (!read_value(parent, named, colon, depth)) return false;
        } else if (!take("]")) {
            do {
                if (!read_value(parent, named, colon, depth)) return false;
            } while (take(","));
            if (!take("]")) return expected("',' or ']'");
        }
        take(",;");
        return true;
    }

    bool read_value(Field& parent, Field field, bool colon, int depth) {
        if (++fields_ > kMostFields) return fail(at_, "more than " + std::to_string(kMostFields) + " fields");
        field.is_block = next_is("{<");
        field.value.begin = at_;
        if (!field.is_block && !colon) return expected("':' or '{'");
        if (!(field.is_block ? read_block(field, depth + 1) : read_scalar(field))) return false;
        parent.fields.push_back(std::move(field));
        return true;
    }

    bool read_block(Field& block, int depth) {
        if (depth > kDeepestNesting)
            return fail(at_, "nested more than " + std::to_string(kDeepestNesting) + " deep");
        const char open = text_[at_++];
        while (!take(open == '{' ? "}" : ">")) {
            if (!more()) return fail_unclosed(block.value.begin, {open});
            if (!read_field(block, depth)) return false;
        }
        block.value.end = at_;
        return true;
    }

    bool read_scalar(Field& field) {
        field.quoted = next_is("\"'");
        while (next_is("\"'")) {  // neighbours join
            if (!read_string(field.text)) return false;
            field.value.end = at_;
        }
        if (field.quoted) return true;
        if (take("-")) field.text = "-";
        more();
        const auto start = at_;
        const auto in_word = [&](char c) {
            const bool exponent_sign =
                (c == '-' || c == '+') && at_ > start && to_lower(text_[at_ - 1]) == 'e';
            return is_name_letter(c) || c == '.' || exponent_sign;
        };
        while (at_ < text_.size() && in_word(text_[at_])) ++at_;
        if (at_ == start) return expected("a value");
        field.text += text_.substr(start, at_ - start);
        field.value.end = at_;
        return true;
    }

    bool read_string(std::string& value) {
        const auto start = at_;
        const char quote = text_[at_++];
        for (; at_ < text_.size() && text_[at_] != '\n'; ++at_) {
            if (text_[at_] == quote) return ++at_, true;
            const bool escaped = text_[at_] == '\\' && at_ + 1 < text_.size() && text_[at_ + 1] != '\n';
            // Only the escapes that paths and names use are undone.
            if (escaped && !contains("\\\"'", text_.substr(at_ + 1, 1))) value += '\\';
            value += text_[escaped ? ++at_ : at_];
        }
        return fail_unclosed(start, "string");
    }

    std::string_view text_;
    std::size_t at_;
    std::size_t fields_ = 0;
    std::vector<Span> comments_;
    Error fault_;
};

}  // namespace

const Field* Field::find(std::string_view wanted) const {
    const auto found =
        std::find_if(fields.begin(), fields.end(), [&](const Field& f) { return f.name == wanted; });
    return found == fields.end() ? nullptr : &*found;
}

Result<Document> parse(std::string_view text) {
    return Parser(text).run();
}

std::size_t line_of(std::string_view text, std::size_t offset) {
    return std::count(text.begin(), text.begin() + offset, '\n') + 1;
}

Error error_at(std::string_view text, std::size_t offset, std::string_view complaint) {
    auto line = text.substr(0, offset);
    line.remove_prefix(line.rfind('\n') + 1);
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    const auto column =
        std::count_if(line.begin(), line.end(), [](char c) { return (c & 0xC0) != 0x80; }) + 1;
    return {std::to_string(line_of(text, offset)) + ":" + std::to_string(column) + ": " +
            std::string(complaint)};
}

}  // namespace cuwhy::formats::prototxt
