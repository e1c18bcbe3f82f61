#pragma once

#include <string>
#include <string_view>

// Paths as text: nothing here touches a file.
namespace cuwhy {

// An absolute `name` stands alone.
std::string join_path(std::string_view folder, std::string_view name);
// "." for a bare name.
std::string parent_path(std::string_view path);
// Without `.`, `..` and doubled slashes. Only the same file if no link is on the way.
std::string normal_path(std::string_view path);
// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace cuwhy
