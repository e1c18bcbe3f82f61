#include "formats/binary/zip_directory.hpp"

#include <zlib.h>

#include <map>

#include "formats/binary/byte_view.hpp"

namespace cuwhy::formats {
namespace {

// zlib's state points back at its stream, so a cursor never moves in memory.
class InflateCursor {
public:
    InflateCursor() { inflateInit2(&stream_, -MAX_WBITS); }
    InflateCursor(const InflateCursor& other) : consumed_(other.consumed_) {
        inflateCopy(&stream_, const_cast<z_stream*>(&other.stream_));
    }
    InflateCursor& operator=(const InflateCursor&) = delete;
    ~InflateCursor() { inflateEnd(&stream_); }

    // The next `count` bytes; fewer at the end or at damage.
    std::string take(const Region& packed, std::size_t count) {
        std::string bytes(count, '\0');
        stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
        stream_.avail_out = static_cast<uInt>(count);
        for (int status = Z_OK; status == Z_OK && stream_.avail_out != 0;) {
            auto input = packed.read(consumed_, 1 << 16);
            stream_.next_in = reinterpret_cast<Bytef*>(input.data());
            stream_.avail_in = static_cast<uInt>(input.size());
            status = inflate(&stream_, Z_NO_FLUSH);
            consumed_ += input.size() - stream_.avail_in;
        }
        bytes.resize(count - stream_.avail_out);
        return bytes;
    }

private:
    z_stream stream_{};
    std::uint64_t consumed_ = 0;
};

// Keeps zlib's state at intervals, so that going back costs a few blocks and not the whole file.
class InflatedFile final : public RandomAccess {
public:
    InflatedFile(Region packed, std::uint64_t size)
        : packed_(std::move(packed)),
          size_(size),
          spacing_(std::max<std::uint64_t>(1, size / kBlock / kMostMarks)) {
        marks_.try_emplace(0);
    }

    std::uint64_t size() const override { return size_; }

    Result<std::string> read_at(std::uint64_t offset, std::size_t count) const override {
        std::string bytes;
        while (bytes.size() < count && offset < size_) {
            load(offset / kBlock);
            if (offset % kBlock >= block_.size()) return Error{"its compressed data is damaged"};
            const auto piece = std::string_view(block_).substr(offset % kBlock, count - bytes.size());
            bytes += piece;
            offset += piece.size();
        }
        return bytes;
    }

private:
    static constexpr std::uint64_t kBlock = 1 << 18, kMostMarks = 1024;

    void load(std::uint64_t wanted) const {
        if (cursor_ && next_ == wanted + 1) return;
        const auto mark = std::prev(marks_.upper_bound(wanted));
        if (!cursor_ || next_ > wanted || next_ < mark->first) {
            cursor_ = std::make_unique<InflateCursor>(mark->second);
            next_ = mark->first;
        }
        for (; next_ <= wanted; ++next_) {
            if (next_ % spacing_ == 0) marks_.try_emplace(next_, *cursor_);
            block_ = cursor_->take(packed_, kBlock);
            if (block_.size() == kBlock || next_ == wanted) continue;
            block_.clear();
            cursor_.reset();
            return;
        }
    }

    Region packed_;
    std::uint64_t size_;
    std::uint64_t spacing_;
    mutable std::map<std::uint64_t, InflateCursor> marks_;
    mutable std::unique_ptr<InflateCursor> cursor_;
    mutable std::uint64_t next_ = 0;  // the block that the cursor stands before
    mutable std::string block_;       // the one behind it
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
    return Region(std::make_shared<InflatedFile>(packed, std::min(entry.size, packed.size() * kBestRatio)));
}

}  // namespace cuwhy::formats
