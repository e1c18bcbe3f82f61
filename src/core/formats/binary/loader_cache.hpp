#pragma once

#include <string>
#include <vector>

#include "formats/binary/byte_view.hpp"
#include "util/result.hpp"

namespace cuwhy::formats {

struct CachedLibrary {
    std::string_view path;
    std::string_view level;  // its folder under glibc-hwcaps, if it is in one
};

// /etc/ld.so.cache, in glibc's new format, alone or behind the old one.
class LoaderCache {
public:
    LoaderCache() = default;
    static Result<LoaderCache> parse(std::string bytes);

    // In the file's order. `cpu` is as `uname -m` gives it.
    std::vector<CachedLibrary> find(std::string_view name, std::string_view cpu) const;
    std::vector<std::string_view> names_starting(std::string_view prefix) const;

private:
    ByteView view() const { return ByteView(std::string_view(bytes_).substr(start_)); }
    std::string_view level_name(std::uint32_t index) const;

    std::string bytes_;
    std::size_t start_ = 0;
    std::size_t count_ = 0;
};

}  // namespace cuwhy::formats
