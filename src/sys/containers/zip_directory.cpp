#include "formats/binary/zip_directory.hpp"

#include "containers/seekable.hpp"
#include "formats/binary/byte_view.hpp"
#include "formats/limits.hpp"

namespace cuwhy::formats {
namespace {

class PackedEntry final : public RandomAccess {
public:
    explicit PackedEntry(Region bytes) : bytes_(std::move(bytes)) {}
    std::uint64_t size() const override { return bytes_.size(); }
    Result<std::string> read_at(std::uint64_t offset, std::size_t count) const override {
        return bytes_.read(offset, count);
    }

private:
    Region bytes_;
};

// Sizes that do not fit 32 bits follow in an extra field, in this order.
void widen_entry(ZipEntry& entry, ByteView extra) {
    for (std::uint64_t at = 0; extra.holds(at, 4); at += 4 + extra.u16(at + 2)) {
        if (extra.u16(at) != 1) continue;
        std::uint64_t value_at = at + 4;
        for (auto* field : {&entry.size, &entry.packed_size, &entry.header_at}) {
            if (*field != UINT32_MAX) continue;
            *field = extra.u64(value_at);
            value_at += 8;
        }
    }
}

Result<std::string> directory_bytes(const Region& file) {
    constexpr std::uint64_t kLongestTail = 65535 + 22 + 20;
    const auto tail_bytes = file.read(file.size() - std::min(file.size(), kLongestTail));
    const auto end = tail_bytes.rfind("PK\5\6");
    if (end == std::string::npos) return Error{"it is cut short: the zip's list of files is missing"};
    const ByteView tail(tail_bytes);
    if (tail.text(end - 20, 4) != "PK\6\7") return file.read(tail.u32(end + 16), tail.u32(end + 12));
    const auto wide = file.read(tail.u64(end - 12), 56);
    return file.read(ByteView(wide).u64(48), ByteView(wide).u64(40));
}

}  // namespace

Result<std::vector<ZipEntry>> zip_directory(const Region& file) {
    const auto bytes = directory_bytes(file);
    if (!bytes) return bytes.error();
    const ByteView directory(*bytes);
    constexpr std::size_t kFixedSize = 46;
    std::vector<ZipEntry> entries;
    std::uint64_t packed = 0;
    for (std::uint64_t at = 0; at < directory.size();) {
        const auto fixed = directory.part(at, kFixedSize);
        if (fixed.text(0, 4) != "PK\1\2") return Error{"the zip's list of files is damaged"};
        if (entries.size() == kMaxMembers) return Error{"the zip lists more than 100,000 files"};
        ZipEntry entry{std::string(directory.text(at + kFixedSize, fixed.u16(28))), fixed.u16(10),
                       fixed.u32(42), fixed.u32(20), fixed.u32(24)};
        widen_entry(entry, directory.part(at + kFixedSize + fixed.u16(28), fixed.u16(30)));
        // Entries that share their data would multiply the work without bound.
        if (!file.holds(packed, entry.packed_size)) return Error{"the zip's files overlap or are cut short"};
        packed += entry.packed_size;
        entries.push_back(std::move(entry));
        at += kFixedSize + fixed.u16(28) + fixed.u16(30) + fixed.u16(32);
    }
    if (entries.empty()) return Error{"the zip's list of files is empty or damaged"};
    return entries;
}

Result<Region> open_zip_entry(const Region& file, const ZipEntry& entry) {
    constexpr int kStored = 0, kDeflated = 8;
    constexpr std::uint64_t kLocalSize = 30, kBestRatio = 1032;
    const auto local = file.read(entry.header_at, kLocalSize);
    if (!local.starts_with("PK\3\4")) return Error{"its place in the zip is damaged"};
    auto packed = file.part(entry.header_at + kLocalSize + ByteView(local).u16(26) + ByteView(local).u16(28),
                            entry.packed_size);
    if (entry.method == kStored) return packed;
    if (entry.method != kDeflated)
        return Error{"it is packed by zip method " + std::to_string(entry.method) +
                     ", which cuwhy cannot read"};
    return Region(inflate_in_place(std::make_shared<PackedEntry>(packed),
                                   std::min(entry.size, packed.size() * kBestRatio)));
}

}  // namespace cuwhy::formats
