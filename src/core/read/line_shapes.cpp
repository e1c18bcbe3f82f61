#include "read/line_shapes.hpp"

#include <array>
#include <bit>

#include "util/text.hpp"

namespace cuwhy::read {
namespace {

enum ByteKind : std::uint8_t { kInAWord = 1, kADigit = 2 };

// CJK is in words too, but not the blocks of bars.
constexpr auto kByteKinds = [] {
    std::array<std::uint8_t, 256> kinds{};
    for (std::size_t byte = 0; byte < kinds.size(); ++byte) {
        const auto c = static_cast<char>(byte);
        kinds.at(byte) = (is_alnum(c) || byte >= 0xE3 ? kInAWord : 0) | (is_digit(c) ? kADigit : 0);
    }
    return kinds;
}();

// A hash of the words that hold no digit, so that addresses and bars of any length do not count either.
std::uint64_t shape_of(std::string_view line) {
    constexpr std::size_t kTellingStart = 200;
    constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
    std::uint64_t shape = 0;
    std::uint64_t word = 0;
    unsigned kinds = 0;
    for (const unsigned char byte : line.substr(0, kTellingStart)) {
        if (const unsigned kind = kByteKinds[byte]; kind != 0) {
            word = std::rotl(word, 7) ^ byte;
            kinds |= kind;
            continue;
        }
        if (kinds == kInAWord) shape = (shape + word) * kOddMultiplier;
        word = 0;
        kinds = 0;
    }
    return kinds == kInAWord ? shape + word : shape;
}

}  // namespace

std::uint32_t LineShapes::times_seen(std::string_view line) {
    constexpr std::size_t kMostShapes = 16'384;
    if (counts_.size() == kMostShapes) counts_.clear();  // which only makes more lines novel
    auto& count = counts_[shape_of(line)];
    return count == kTimesNovel ? count : count++;
}

}  // namespace cuwhy::read
