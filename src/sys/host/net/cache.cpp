#include "host/net/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "host/host.hpp"
#include "host/writing.hpp"
#include "util/path.hpp"

namespace cuwhy::host {
namespace {

// Only files named so are ever removed, whatever folder the cache is pointed at.
constexpr std::string_view kCachePrefix = "reply-";

}  // namespace

std::string DiskCache::path_of(std::string_view key) const {
    return join_path(folder_, fmt::format("{}{:016x}", kCachePrefix, std::hash<std::string_view>{}(key)));
}

// A file starts with its key, which tells a collision or a foreign file from a hit.
std::optional<std::string> DiskCache::get(std::string_view key) const {
    if (folder_.empty()) return std::nullopt;
    const auto content = real().read(path_of(key), size_limit_);
    const auto head = std::string(key) + '\n';
    if (!content || !content->starts_with(head)) return std::nullopt;
    return content->substr(head.size());
}

void DiskCache::put(std::string_view key, std::string_view value) const {
    if (folder_.empty() || !make_private_folders(folder_)) return;
    const auto path = path_of(key);
    (void)write_private(path, fmt::format("{}\n{}", key, value), path + "." + unique_token());
    evict();
}

void DiskCache::evict() const {
    constexpr std::uint64_t kBlock = 4096;
    std::vector<std::tuple<std::int64_t, std::uint64_t, std::string>> files;
    for (const auto& entry : real().list(folder_).value_or({})) {
        const auto path = join_path(folder_, entry.name);
        const auto info = real().stat(path);
        if (info && entry.name.starts_with(kCachePrefix))
            files.emplace_back(info->modified, std::max(info->size, kBlock), path);
    }
    std::sort(files.rbegin(), files.rend());
    std::uint64_t kept = 0;
    for (const auto& [modified, size, path] : files) {
        if (kept + size <= size_limit_) {
            kept += size;
        } else {
            (void)remove_file(path);
        }
    }
}

}  // namespace cuwhy::host
