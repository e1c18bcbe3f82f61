#include "util/path.hpp"

#include <vector>

#include "util/text.hpp"

namespace cuwhy {
namespace {

bool has_drive(std::string_view path) {
    return path.size() > 2 && is_letter(path[0]) && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
}

bool has_server(std::string_view path) {
    return path.starts_with(R"(\\)") || (kOnWindows && path.starts_with("//"));
}

bool is_of_windows(std::string_view path) {
    return kOnWindows || has_drive(path) || has_server(path);
}

std::string_view slashes_of(std::string_view path) {
    return is_of_windows(path) ? "/\\" : "/";
}

std::size_t root_size(std::string_view path) {
    if (has_drive(path)) return 3;
    if (has_server(path)) return 2;
    return path.find_first_of(slashes_of(path)) == 0 ? 1 : 0;
}

}  // namespace

bool is_absolute(std::string_view path) {
    return root_size(path) > 0;
}

std::string join_path(std::string_view folder, std::string_view name) {
    if (is_absolute(name) || folder.empty()) return std::string(name);
    std::string path(folder);
    if (!contains(slashes_of(folder), folder.substr(folder.size() - 1))) path += '/';
    return path.append(name);
}

std::string parent_path(std::string_view path) {
    const auto slashes = slashes_of(path);
    const auto root = root_size(path);
    const auto last = path.find_last_not_of(slashes);
    const auto slash = last == std::string_view::npos ? last : path.find_last_of(slashes, last);
    if (slash == std::string_view::npos || slash < root)
        return root == 0 ? "." : std::string(path.substr(0, root));
    return std::string(path.substr(0, slash));
}

std::string normal_path(std::string_view path) {
    const auto root = replace_all(path.substr(0, root_size(path)), "\\", "/");
    std::vector<std::string> kept;
    for (const auto part : words(path.substr(root.size()), slashes_of(path))) {
        if (part == ".." && !kept.empty() && kept.back() != "..") {
            kept.pop_back();
        } else if (part != "." && (part != ".." || root.empty())) {
            kept.emplace_back(part);
        }
    }
    return root.empty() && kept.empty() ? "." : root + join(kept, "/");
}

bool is_within(std::string_view path, std::string_view folder) {
    const auto comparable = [](std::string_view text) {
        return has_drive(text) || has_server(text) ? lower(replace_all(text, "\\", "/")) : std::string(text);
    };
    const auto inner = comparable(path);
    auto outer = comparable(folder);
    while (outer.ends_with('/')) outer.pop_back();
    return inner.starts_with(outer) && (inner.size() == outer.size() || inner[outer.size()] == '/');
}

std::string shown_path(std::string_view path) {
    return has_drive(path) || has_server(path) ? replace_all(path, "/", "\\") : std::string(path);
}

}  // namespace cuwhy
