#include "host/links.hpp"

#include <cerrno>

#include "host/host.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::host {

Result<std::string> follow_links(const std::string& path, const LinkReader& read_link) {
    constexpr int kMostLinks = 40;  // Linux's limit
    std::vector<std::string> ahead;
    const auto push = [&ahead](std::string_view text) {
        const auto parts = words(text, "/");
        for (auto part = parts.rbegin(); part != parts.rend(); ++part) ahead.emplace_back(*part);
    };
    push(path);
    std::string reached = "/";
    for (int links = 0; !ahead.empty();) {
        const std::string part = std::move(ahead.back());
        ahead.pop_back();
        if (part == "..") reached = parent_path(reached);
        if (part == "." || part == "..") continue;
        // Not join_path(), for which a name that starts with two backslashes is a path of Windows.
        auto next = (reached == "/" ? "" : reached) + "/" + part;
        const auto target = read_link(next);
        if (target) {
            if (++links > kMostLinks) return system_error(path, ELOOP);
            if (target->starts_with('/')) reached = "/";
            push(*target);
        } else if (target.error().code == EINVAL) {
            reached = std::move(next);
        } else {
            return system_error(path, target.error().code);
        }
    }
    return reached;
}

}  // namespace cuwhy::host
