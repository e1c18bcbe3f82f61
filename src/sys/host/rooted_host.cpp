#include "host/rooted_host.hpp"

#include "host/links.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::host {

Result<std::string> RootedHost::real_path(const std::string& path) const {
    return follow_links(join_path("/", path),
                        [this](const auto& step) { return outer_.read_link(root_ + step); });
}

Result<std::string> RootedHost::read_link(const std::string& path) const {
    const auto folder = real_path(parent_path(path));
    if (!folder) return folder.error();
    return outer_.read_link(root_ + normal_path(join_path(*folder, base_name(path))));
}

}  // namespace cuwhy::host
