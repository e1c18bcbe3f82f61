#include "util/utf8.hpp"

namespace cuwhy {
namespace {

constexpr bool is_character(char32_t code) {
    return code <= 0x10FFFF && !is_high_surrogate(code) && !is_low_surrogate(code);
}

constexpr std::size_t encoded_size(char32_t code) {
    return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

}  // namespace

void append_utf8(std::string& text, char32_t code) {
    if (code < 0x80) return text.push_back(static_cast<char>(code));
    if (!is_character(code)) code = kReplacementCharacter;
    const std::size_t size = encoded_size(code);
    text.push_back(static_cast<char>((0xF00 >> size) | (code >> (6 * (size - 1)))));
    for (std::size_t left = size - 1; left > 0; --left) {
        text.push_back(static_cast<char>(0x80 | ((code >> (6 * (left - 1))) & 0x3F)));
    }
}

char32_t take_utf8(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text.front());
    text.remove_prefix(1);
    if (lead < 0x80) return lead;
    const std::size_t followers = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < followers) return kReplacementCharacter;
    char32_t code = lead & (0x3F >> followers);
    for (const char follower : text.substr(0, followers)) {
        if ((follower & 0xC0) != 0x80) return kReplacementCharacter;
        code = (code << 6) | (follower & 0x3F);
    }
    if (!is_character(code) || encoded_size(code) != followers + 1) return kReplacementCharacter;
    text.remove_prefix(followers);
    return code;
}

}  // namespace cuwhy
