#pragma once

#include <string>
#include <string_view>
#include <vector>

// Making foreign text safe to show, and fitting it to a width.
namespace cuwhy::render {

// Whether a terminal would act on the character, or reorder or hide text because of it.
bool is_unprintable(char32_t code);

// One line of valid UTF-8. Escape sequences go, white space becomes spaces, and any other
// unprintable character or invalid byte becomes U+FFFD.
std::string printable(std::string_view text);
// The same for each line of a command or a piece of code.
std::vector<std::string> printable_lines(std::string_view text);

// The rest take printable text, and measure it in terminal columns.
int columns(std::string_view text);
// `...` stands for what is cut.
std::string cut_end(std::string_view text, int width);
std::string cut_start(std::string_view text, int width);
std::string cut_middle(std::string_view text, int width);
// Breaks at spaces only, so that a path or an address stays whole. There is always one line.
std::vector<std::string> wrap(std::string_view text, int first_width, int later_width);

}  // namespace cuwhy::render
