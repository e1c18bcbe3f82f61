#include "formats/binary/loader_cache.hpp"

namespace cuwhy::formats {
namespace {

constexpr std::size_t kCacheHeaderSize = 48;
constexpr std::size_t kCacheEntrySize = 24;

ByteView cache_entry(ByteView cache, std::size_t index) {
    return cache.part(kCacheHeaderSize + index * kCacheEntrySize, kCacheEntrySize);
}

// An entry's flags name the C library (3, glibc) and the ABI.
std::uint32_t cache_flags_for(std::string_view cpu) {
    if (cpu == "x86_64") return 0x0303;
    if (cpu == "aarch64") return 0x0a03;
    return cpu == "ppc64le" ? 0x0503 : 0x0003;
}

}  // namespace

Result<LoaderCache> LoaderCache::parse(std::string bytes) {
    LoaderCache cache;
    if (bytes.starts_with("ld.so-1.7.0")) {
        const std::uint64_t old_size = 16 + std::uint64_t{ByteView(bytes).u32(12)} * 12;
        cache.start_ = std::min<std::uint64_t>((old_size + 7) / 8 * 8, bytes.size());
    }
    cache.bytes_ = std::move(bytes);
    const auto view = cache.view();
    cache.count_ = view.u32(20);
    if (view.text(0, 20) != "glibc-ld.so.cache1.1" ||
        !view.holds(kCacheHeaderSize, std::uint64_t{view.u32(20)} * kCacheEntrySize)) {
        return Error{"damaged, or of an unknown format"};
    }
    return cache;
}

std::string_view LoaderCache::level_name(std::uint32_t index) const {
    // These offsets count from the start of the file, unlike those of the entries.
    const ByteView file(bytes_);
    constexpr std::uint32_t kLevelsTag = 1;
    const std::uint64_t extension = view().u32(32);
    for (std::uint64_t i = 0; i < file.u32(extension + 4) && i < 16; ++i) {
        const auto section = file.part(extension + 8 + i * 16, 16);
        if (section.u32(0) == kLevelsTag)
            return view().c_string(file.part(section.u32(8), section.u32(12)).u32(std::uint64_t{index} * 4));
    }
    return "unknown";
}

std::vector<CachedLibrary> LoaderCache::find(std::string_view name, std::string_view cpu) const {
    const auto cache = view();
    const auto flags = cache_flags_for(cpu);
    std::vector<CachedLibrary> found;
    for (std::size_t index = 0; index < count_; ++index) {
        const auto entry = cache_entry(cache, index);
        // Few names have the same length, and that is the cheapest to tell.
        if (cache.u8(entry.u32(4) + name.size()) != 0 || entry.u32(0) != flags ||
            cache.c_string(entry.u32(4)) != name)
            continue;
        const bool in_level = (entry.u64(16) >> 62) == 1;
        found.push_back(
            {cache.c_string(entry.u32(8)), in_level ? level_name(entry.u32(16)) : std::string_view{}});
    }
    return found;
}

std::vector<std::string_view> LoaderCache::names_starting(std::string_view prefix) const {
    std::vector<std::string_view> names;
    for (std::size_t index = 0; index < count_; ++index) {
        const auto name = view().c_string(cache_entry(view(), index).u32(4));
        if (name.starts_with(prefix)) names.push_back(name);
    }
    return names;
}

}  // namespace cuwhy::formats
