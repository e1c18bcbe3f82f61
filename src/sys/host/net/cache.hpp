#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cuwhy::host {

// Values in a folder that anyone may delete. Every failure is only a miss, and several threads or
// processes may share it.
class DiskCache {
public:
    // With an empty folder, nothing is kept.
    DiskCache(std::string folder, std::uint64_t size_limit)
        : folder_(std::move(folder)), size_limit_(size_limit) {}

    std::optional<std::string> get(std::string_view key) const;
    // Drops the oldest values to stay within the limit.
    void put(std::string_view key, std::string_view value) const;

private:
    std::string path_of(std::string_view key) const;
    void evict() const;

    std::string folder_;
    std::uint64_t size_limit_;
};

}  // namespace cuwhy::host
