#pragma once

#include <string>
#include <string_view>

// Paths as text: nothing here touches a file. A path of Windows may have either slash, and those that are
// made here have the forward one.
namespace cuwhy {

#ifdef _WIN32
inline constexpr bool kOnWindows = true;
#else
inline constexpr bool kOnWindows = false;
#endif
// Between the folders of PATH and its like.
inline constexpr std::string_view kPathListSeparator = kOnWindows ? ";" : ":";

// From the root, a drive or a server.
bool is_absolute(std::string_view path);
// An absolute `name` stands alone.
std::string join_path(std::string_view folder, std::string_view name);
// "." for a bare name; a root is its own parent.
std::string parent_path(std::string_view path);
// Without `.`, `..` and doubled slashes. Only the same file if no link is on the way.
std::string normal_path(std::string_view path);
// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
// For people to read: with backslashes, if it starts at a drive or a server.
std::string shown_path(std::string_view path);

}  // namespace cuwhy
