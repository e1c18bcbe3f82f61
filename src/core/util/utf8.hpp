#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cuwhy {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

constexpr bool is_high_surrogate(char32_t code) {
    return code >= 0xD800 && code <= 0xDBFF;
}
constexpr bool is_low_surrogate(char32_t code) {
    return code >= 0xDC00 && code <= 0xDFFF;
}
constexpr char32_t join_surrogates(char32_t high, char32_t low) {
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

// A value that is not a character becomes U+FFFD.
void append_utf8(std::string& text, char32_t code);

// Removes the first character of a text that is not empty. An invalid byte yields U+FFFD.
char32_t take_utf8(std::string_view& text);

}  // namespace cuwhy
