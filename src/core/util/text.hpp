#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// ASCII-only helpers: none depends on the locale.
namespace cuwhy {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_alnum(char c) {
    return is_digit(c) || is_letter(c);
}
constexpr bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}
constexpr char to_lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}
constexpr bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string lower(std::string_view text);
bool contains_caseless(std::string_view text, std::string_view part);
std::string_view trim(std::string_view text);
// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
// Splits at any of the separators, and drops empty pieces.
std::vector<std::string_view> words(std::string_view text, std::string_view separators = " \t\r\n");
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// The whole text as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);
// A line number or a process id, by its first nine digits; 0 if they are none.
int small_number(std::string_view digits);
// What follows the last / or \.
std::string_view base_name(std::string_view path);
// The number of single-character edits, swaps included, between two words.
int edit_distance(std::string_view a, std::string_view b);

}  // namespace cuwhy
