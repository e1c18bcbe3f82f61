#pragma once

#include <string>

#include "read/literal_scanner.hpp"

// Lets other threads do the search that is most of the cost of a long log.
namespace cuwhy::read {

struct ScannedPiece {
    std::string text;
    std::vector<LiteralHit> hits;  // of the rare literals
    bool is_scanned = false;
    bool was_wanted = false;  // not so if the text was unpacked or changed before it was read
};

// Tells this thread's reader which piece its text now lies in; null for none.
void offer_piece(ScannedPiece* piece);
// As scan_literals() for the rare ones, but from the offered piece if that holds the text.
void find_rare_literals(std::string_view text, std::vector<LiteralHit>& hits);

}  // namespace cuwhy::read
