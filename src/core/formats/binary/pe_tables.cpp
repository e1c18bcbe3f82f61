#include "formats/binary/pe_tables.hpp"

#include "formats/binary/byte_view.hpp"
#include "formats/text/wide_text.hpp"
#include "util/text.hpp"

// Offsets are those of Microsoft's "PE Format", and of its VS_VERSIONINFO and VS_FIXEDFILEINFO.
namespace cuwhy::formats {
namespace {

constexpr std::size_t kMostDlls = 1024;
constexpr std::size_t kLongestDllName = 260;
// Entries may all point to one long name, so their number alone bounds nothing.
constexpr std::size_t kMostBytesOfNames = std::size_t{64} << 20;
constexpr std::size_t kCostOfAName = 64;

class NameReader {
public:
    explicit NameReader(const Pe& pe) : pe_(pe) {}

    bool has_room_for(std::size_t length) { return (spent_ += length + kCostOfAName) <= kMostBytesOfNames; }

    // Empty if there is none, or no room for it.
    std::string_view at(std::uint64_t address) {
        const auto name = pe_.string_at(address);
        return has_room_for(name.size()) ? name : std::string_view{};
    }

private:
    const Pe& pe_;
    std::size_t spent_ = 0;
};

struct ImportLayout {
    Pe::Table table;
    std::size_t entry_size;
    std::size_t name_at;
    std::size_t lookups_at;
    std::size_t addresses_at;  // which stand in for the lookups, where a linker left those out
};
constexpr ImportLayout kImportLayouts[] = {{Pe::Table::imports, 20, 12, 0, 16},
                                           {Pe::Table::delayed_imports, 32, 4, 16, 16}};

bool read_lookups(const Pe& pe, std::uint64_t address, NameReader& names, DllImport& import) {
    constexpr std::size_t kHintSize = 2;
    const std::size_t size = pe.is_wide ? 8 : 4;
    for (;; address += size) {
        const ByteView entry(pe.at(address, size));
        const std::uint64_t lookup = pe.is_wide ? entry.u64(0) : entry.u32(0);
        if (lookup == 0) return entry.size() == size;
        if (lookup >> (8 * size - 1) != 0) {
            ++import.by_number;
            if (!names.has_room_for(0)) return false;
        } else if (import.symbols.emplace_back(names.at(lookup + kHintSize)).empty()) {
            return false;
        }
    }
}

// The tree has three levels: the type, the name and the language.
std::string_view first_resource(const Pe& pe, std::uint32_t type) {
    constexpr std::size_t kFolderSize = 16, kEntrySize = 8;
    constexpr std::uint32_t kIsAFolder = 0x8000'0000;
    const std::uint64_t root = pe.address_of(Pe::Table::resources);
    const ByteView top(pe.at(root, kFolderSize));
    const ByteView types(pe.at(root + kFolderSize, (top.u16(12) + top.u16(14)) * kEntrySize));
    for (std::size_t at = 0; root != 0 && at < types.size(); at += kEntrySize) {
        if (types.u32(at) != type) continue;
        auto next = types.u32(at + 4);
        for (int level = 0; level < 2; ++level)
            next = ByteView(pe.at(root + (next & ~kIsAFolder) + kFolderSize, kEntrySize)).u32(4);
        const ByteView leaf(pe.at(root + next, 8));
        return pe.at(leaf.u32(0), std::min<std::size_t>(leaf.u32(4), UINT16_MAX));
    }
    return {};
}

}  // namespace

Result<std::vector<DllImport>> imports_of(const Pe& pe) {
    const Error damaged{"its table of imports is damaged, or too large"};
    std::vector<DllImport> imports;
    NameReader names(pe);
    for (const auto& layout : kImportLayouts) {
        for (std::uint64_t address = pe.address_of(layout.table); address != 0;
             address += layout.entry_size) {
            const ByteView entry(pe.at(address, layout.entry_size));
            if (entry.size() == 0 || imports.size() == kMostDlls) return damaged;
            if (entry.u32(layout.name_at) == 0) break;
            DllImport import{.library = names.at(entry.u32(layout.name_at)),
                             .is_delayed = layout.table == Pe::Table::delayed_imports};
            const auto lookups =
                entry.u32(entry.u32(layout.lookups_at) != 0 ? layout.lookups_at : layout.addresses_at);
            if (import.library.empty() || import.library.size() > kLongestDllName ||
                !read_lookups(pe, lookups, names, import))
                return damaged;
            imports.push_back(std::move(import));
        }
    }
    return imports;
}

Result<std::map<std::string_view, std::uint32_t>> exports_of(const Pe& pe) {
    const Error damaged{"its table of exports is damaged, or too large"};
    std::map<std::string_view, std::uint32_t> exports;
    const auto address = pe.address_of(Pe::Table::exports);
    if (address == 0) return exports;
    const ByteView head(pe.at(address, 40));
    if (head.size() == 0) return damaged;
    const auto item = [&](std::size_t list_at, std::uint64_t index, std::size_t size) {
        return ByteView(pe.at(head.u32(list_at) + index * size, size));
    };
    NameReader names(pe);
    for (std::uint64_t index = 0; index < head.u32(24); ++index) {
        const auto name = names.at(item(32, index, 4).u32(0));
        if (name.empty()) return damaged;
        exports.emplace(name, item(28, item(36, index, 2).u16(0), 4).u32(0));
    }
    return exports;
}

std::optional<VersionResource> version_resource_of(const Pe& pe) {
    constexpr std::uint32_t kVersionType = 16, kSignature = 0xFEEF04BD;
    constexpr std::size_t kFixedPartAt = 40, kFixedPartSize = 52;
    constexpr std::string_view kKey = "FileDescription";
    const auto bytes = first_resource(pe, kVersionType);
    const auto fixed = ByteView(bytes).part(kFixedPartAt, kFixedPartSize);
    if (fixed.u32(0) != kSignature) return std::nullopt;
    VersionResource resource{{fixed.u16(10), fixed.u16(8), fixed.u16(14), fixed.u16(12)}};

    // Each key is followed by its value, and both end in zeros.
    MemorySource wide(bytes.substr(kFixedPartAt + kFixedPartSize));
    WideTextSource narrow(wide, {});
    const auto text = narrow.next().value_or({});
    const auto strings = words(text.substr(std::min(text.find(kKey), text.size())), {"\0", 1});
    if (strings.size() > 1) resource.description = strings[1];
    return resource;
}

}  // namespace cuwhy::formats
