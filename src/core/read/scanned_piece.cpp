#include "read/scanned_piece.hpp"

#include <functional>

namespace cuwhy::read {
namespace {

thread_local ScannedPiece* offered = nullptr;

bool lies_within(std::string_view part, std::string_view whole) {
    return std::less_equal()(whole.data(), part.data()) &&
           std::less_equal()(part.data() + part.size(), whole.data() + whole.size());
}

}  // namespace

void offer_piece(ScannedPiece* piece) {
    offered = piece;
}

void find_rare_literals(std::string_view text, std::vector<LiteralHit>& hits) {
    if (offered == nullptr || !lies_within(text, offered->text))
        return scan_literals(Literals::rare, text, hits);
    offered->was_wanted = true;
    const auto start = static_cast<std::size_t>(text.data() - offered->text.data());
    // Elsewhere a hit could begin before the text.
    const bool starts_a_line =
        start == 0 || offered->text[start - 1] == '\n' || offered->text[start - 1] == '\r';
    if (!offered->is_scanned || !starts_a_line) return scan_literals(Literals::rare, text, hits);
    hits.clear();
    for (const auto& [rule, end] : offered->hits) {
        if (end > start && end <= start + text.size()) hits.push_back({rule, end - start});
    }
}

}  // namespace cuwhy::read
