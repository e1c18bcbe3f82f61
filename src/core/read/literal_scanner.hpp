#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

// The platform defines this: see src/sys/scanner.
namespace cuwhy::read {

struct LiteralHit {
    unsigned rule;    // counts through the signatures, the extractors and the cues
    std::size_t end;  // just past the literal
};

enum class Literals {
    all,
    rare,      // those worth looking for in the middle of a long log
    progress,  // those of the cue of that name
};

// Replaces `hits` with the places where the rules' literals occur, in order.
void scan_literals(Literals which, std::string_view text, std::vector<LiteralHit>& hits);

}  // namespace cuwhy::read
