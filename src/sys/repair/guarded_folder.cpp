#include "repair/guarded_folder.hpp"

#include <cerrno>
#include <thread>

#include "host/writing.hpp"
#include "util/path.hpp"

namespace cuwhy::repair {

Result<Done> can_build_in(const host::Host& host, const std::string& path) {
    const auto entries = host.list(path);
    if (entries && !entries->empty()) return Error{path + " is not empty; name a new folder"};
    if (entries) return host.access(path, host::Access::write);
    if (entries.error().code != ENOENT) return entries.error();
    if (host.read_link(path)) return Error{path + " is a link that leads nowhere"};
    return host.access(parent_path(path), host::Access::write);
}

// A killed installer may finish one more write, so this tries again.
void clear_folder(const std::string& path, bool remove_too) {
    constexpr int kTries = 50;
    for (int tries = 0; tries < kTries;
         ++tries, std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
        const auto entries = host::real().list(path).value_or({});
        for (const auto& entry : entries) host::remove_tree(join_path(path, entry.name));
        if (entries.empty()) break;
    }
    if (remove_too) host::remove_tree(path);
}

}  // namespace cuwhy::repair
