#pragma once

#include <string_view>

namespace cuwhy::formats {

// What a file that starts with these bytes is, such as "a PNG image"; empty if no known kind does.
std::string_view known_binary_kind(std::string_view head);

// Whether the text is all of what Git leaves in place of a large file that was not fetched.
bool is_git_lfs_pointer(std::string_view text);

// Whether the bytes are too noisy for text in any encoding. NULs do not count: logs hold them.
bool looks_binary(std::string_view head);

}  // namespace cuwhy::formats
