// Reads anywhere in a compressed stream, by going back to the nearest bookmark and decoding from there.
#include "containers/seekable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <list>

#include "containers/codecs.hpp"
#include "formats/limits.hpp"
#include "formats/tar_index.hpp"

namespace cuwhy::formats {
namespace {

constexpr std::size_t kBlockSize = std::size_t{1} << 18;

// Where the decoding of a block starts.
struct Position {
    std::uint64_t block = 0;
    std::uint64_t input = 0;       // the offset of the first compressed byte that is not used yet
    std::shared_ptr<Codec> codec;  // null between two streams
};

class Decoder {
public:
    Decoder(const Compression& compression, std::shared_ptr<const RandomAccess> file, std::size_t memory)
        : compression_(compression), file_(std::move(file)), memory_(memory) {}

    std::uint64_t next_block() const { return now_.block; }

    // To that block, or to the nearest place before it.
    void approach(std::uint64_t block) {
        const auto& [position, bookmark] = *std::prev(
            std::ranges::upper_bound(marks_, block, {}, [](auto& mark) { return mark.first.block; }));
        if (now_.block <= block && now_.block >= position.block) return;
        now_ = position;
        pending_ = {};
        if (bookmark.restore) bookmark.restore();
    }

    // Short only at the end.
    Result<std::string> decode_block() {
        decoded_ += kBlockSize;
        if (decoded_ > kUnpackAllowance + kMaxUnpackRatio * file_->size())
            return Error{
                fmt::format("reading it in place would decode over {} times its size (unpack it first)",
                            kMaxUnpackRatio)};
        if (now_.block >= marks_.back().first.block + spacing_) add_mark();
        std::string block(kBlockSize, '\0');
        for (std::span<char> room(block); !room.empty();) {
            const auto goes_on = fill(room);
            if (!goes_on) return goes_on.error();
            if (*goes_on) continue;
            block.resize(kBlockSize - room.size());
            break;
        }
        ++now_.block;
        return block;
    }

private:
    // False at the end.
    Result<bool> fill(std::span<char>& room) {
        if (pending_.empty()) {
            auto piece = file_->read_at(now_.input, kBlockSize / 4);
            if (!piece) return piece.error();
            pending_ = piece_ = std::move(*piece);
        }
        const std::size_t offered = pending_.size();
        const std::size_t wanted = room.size();
        if (!now_.codec) {
            if (offered == 0) return false;
            // Streams may lie end to end, at times padded.
            pending_.remove_prefix(std::min(pending_.find_first_not_of('\0'), offered));
            if (!pending_.empty()) now_.codec = compression_.open();
        }
        const Step step = now_.codec ? now_.codec->step(pending_, room) : Step::finished;
        now_.input += offered - pending_.size();
        if (step == Step::finished) now_.codec.reset();
        if (step == Step::finished || (step == Step::more && (offered != 0 || room.size() != wanted)))
            return true;
        return compression_.failure(step);
    }

    // The stream's length is not known ahead, so the marks are thinned whenever they outgrow their memory.
    void add_mark() {
        marks_.emplace_back(now_, now_.codec ? now_.codec->bookmark() : Bookmark());
        if (marks_memory() <= memory_) return;
        spacing_ *= 2;
        for (std::size_t kept = 1; kept * 2 < marks_.size(); ++kept)
            marks_[kept] = std::move(marks_[kept * 2]);
        marks_.resize((marks_.size() + 1) / 2);
    }

    // A mark also keeps its codec alive.
    std::size_t marks_memory() const {
        std::size_t total = 0;
        for (const auto& [position, bookmark] : marks_)
            total += bookmark.memory * (position.codec.use_count() == 1 ? 2 : 1);
        return total;
    }

    const Compression& compression_;
    std::shared_ptr<const RandomAccess> file_;
    std::size_t memory_;
    Position now_;
    std::string piece_;
    std::string_view pending_;
    std::vector<std::pair<Position, Bookmark>> marks_{1};
    std::uint64_t spacing_ = 16;  // in blocks
    std::uint64_t decoded_ = 0;
};

class Seekable final : public RandomAccess {
public:
    Seekable(const Compression& compression, std::shared_ptr<const RandomAccess> file, std::size_t memory,
             std::optional<std::uint64_t> stated_size = {})
        : decoder_(compression, std::move(file), memory / 4 * 3),
          most_blocks_(std::max<std::size_t>(memory / 4 / kBlockSize, 4)),
          stated_size_(stated_size) {}

    // Zero if it is damaged, which the next read tells.
    std::uint64_t size() const override {
        if (stated_size_) return *stated_size_;
        return size_ || block(std::numeric_limits<std::uint64_t>::max()) ? *size_ : 0;
    }

    Result<std::string> read_at(std::uint64_t offset, std::size_t count) const override {
        std::string bytes;
        while (bytes.size() < count) {
            const auto at = offset + bytes.size();
            const auto found = block(at / kBlockSize);
            if (!found) return found.error();
            if (at % kBlockSize >= found->size()) break;
            bytes += found->substr(at % kBlockSize, count - bytes.size());
        }
        return bytes;
    }

private:
    using Block = std::pair<std::uint64_t, std::string>;

    // Empty beyond the end.
    Result<std::string_view> block(std::uint64_t wanted) const {
        if (failure_) return *failure_;
        if (const auto kept = std::ranges::find(recent_, wanted, &Block::first); kept != recent_.end()) {
            recent_.splice(recent_.begin(), recent_, kept);
            return std::string_view(kept->second);
        }
        decoder_.approach(wanted);
        while (!size_ || wanted <= *size_ / kBlockSize) {
            const auto number = decoder_.next_block();
            auto bytes = decoder_.decode_block();
            if (!bytes) return failure_.emplace(bytes.error());
            if (bytes->size() < kBlockSize) size_ = number * kBlockSize + bytes->size();
            // What lies just before is often wanted next: the rest of a library, or of a package.
            if (wanted - number > most_blocks_ / 4) continue;
            if (recent_.size() == most_blocks_) recent_.pop_back();
            recent_.emplace_front(number, std::move(*bytes));
            if (number == wanted) return std::string_view(recent_.front().second);
        }
        return std::string_view();
    }

    mutable Decoder decoder_;
    std::size_t most_blocks_;
    std::optional<std::uint64_t> stated_size_;
    mutable std::list<Block> recent_;
    mutable std::optional<std::uint64_t> size_;
    mutable std::optional<Error> failure_;
};

}  // namespace

Result<std::shared_ptr<const RandomAccess>> decompress_in_place(std::shared_ptr<const RandomAccess> file,
                                                                std::size_t memory) {
    const auto head = file->read_at(0, 8);
    if (!head) return head.error();
    const Compression* compression = compression_of(*head);
    if (compression == nullptr) return file;
    if (compression->name != "gzip" && compression->name != "zstd")
        return Error{fmt::format("{0} data cannot be read in place; decompress it first with `{0} -d`",
                                 compression->name)};
    return {std::make_shared<Seekable>(*compression, std::move(file), memory)};
}

std::shared_ptr<const RandomAccess> inflate_in_place(std::shared_ptr<const RandomAccess> packed,
                                                     std::uint64_t size) {
    constexpr std::size_t kMemory = std::size_t{32} << 20;
    return std::make_shared<Seekable>(bare_deflate(), std::move(packed), kMemory, size);
}

}  // namespace cuwhy::formats
