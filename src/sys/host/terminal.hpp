#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/result.hpp"
#include "util/shell.hpp"

// How this process was started, and where its text goes.
namespace cuwhy::host {

enum class Stream { out, err };

// The first call of main(). Returns the arguments, in UTF-8 on Windows too.
std::vector<std::string> start_process(int argc, char** argv);
// What a shell of Linux makes of a typed path, and those of Windows leave to the program: the files that its
// wildcards match. Any other word stays as it is.
std::vector<std::string> expand_argument(const std::string& word);

// Returns errno, or 0. A reader that has left is EPIPE, and no signal.
int write_stream(Stream stream, std::string_view text);
bool is_terminal(Stream stream);
bool shows_colour(Stream stream);
// 0 if it is no terminal.
int columns_of(Stream stream);
// Whether what is typed at the terminal comes to us.
bool hears_the_keyboard();

// The one that cuwhy was typed into.
Shell shell_in_use();
// Whether the window closes with cuwhy, as after a double click.
bool has_own_window();
// In the program that the user has for files of its kind.
Result<Done> open_for_the_user(const std::string& path);

}  // namespace cuwhy::host
