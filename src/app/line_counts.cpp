#include "app/line_counts.hpp"

#include "formats/text/json_lines.hpp"
#include "host/lent_bytes.hpp"
#include "util/count_bytes.hpp"

namespace cuwhy::app {

Result<std::string> LineCounts::read_at(std::uint64_t offset, std::size_t count) const {
    auto piece = file_->read_at(offset, count);
    const bool is_next = count == host::kFilePiece && offset == std::uint64_t{count} * feeds_.size();
    if (!piece || piece->empty() || !is_next || may_hold_records_) return piece;
    feeds_.push_back(count_bytes(*piece, [](unsigned char byte) { return byte == '\n'; }));
    may_hold_records_ = formats::may_hold_a_record(*piece);
    return piece;
}

std::span<const std::uint32_t> LineCounts::feeds() const {
    const bool is_whole = std::uint64_t{host::kFilePiece} * feeds_.size() >= size();
    return is_whole && !may_hold_records_ ? feeds_ : std::span<const std::uint32_t>();
}

}  // namespace cuwhy::app
