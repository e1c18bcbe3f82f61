#include "host/net/cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "host/descriptor.hpp"
#include "host/host.hpp"
#include "util/path.hpp"

namespace cuwhy::host {
namespace {

// Only files named so are ever removed, whatever folder the cache is pointed at.
constexpr std::string_view kCachePrefix = "reply-";

void make_cache_folder(const std::string& folder) {
    if (real().exists(folder)) return;
    if (const auto parent = parent_path(folder); parent != folder) make_cache_folder(parent);
    ::mkdir(folder.c_str(), S_IRWXU);
}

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
    if (folder_.empty()) return;
    make_cache_folder(folder_);
    const auto content = fmt::format("{}\n{}", key, value);
    const auto path = path_of(key);
    auto draft = path + ".XXXXXX";
    const Descriptor file(::mkstemp(draft.data()));
    if (!file) return;
    const bool whole = ::write(file.get(), content.data(), content.size()) == std::ssize(content);
    if (!whole || std::rename(draft.c_str(), path.c_str()) != 0) ::unlink(draft.c_str());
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
            ::unlink(path.c_str());
        }
    }
}

}  // namespace cuwhy::host
