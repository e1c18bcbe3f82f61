#include "scanner/portable.hpp"

#include <algorithm>
#include <stdexcept>

#include "util/text.hpp"

namespace cuwhy::read {
namespace {

std::uint64_t shifted_in(std::uint64_t window, char byte) {
    return window << 8 | static_cast<unsigned char>(to_lower(byte));
}

std::uint64_t last_bytes(std::uint64_t window, std::size_t count) {
    return window & (UINT64_MAX >> (64 - 8 * count));
}

}  // namespace

PortableScanner::PortableScanner(std::span<const knowledge::Literal> literals, Literals which) {
    if (literals.size() >= UINT16_MAX) throw std::length_error("too many literals for the portable scanner");
    for (const auto& literal : literals) {
        if ((which == Literals::rare && !literal.is_rare) ||
            (which == Literals::progress && !literal.is_progress))
            continue;
        std::uint64_t window = 0;
        for (const char byte : literal.text) window = shifted_in(window, byte);
        const auto fits = [&](std::size_t count) { return count <= literal.text.size(); };
        const auto ending = last_bytes(window, *std::ranges::find_if(kEndings, fits));
        auto& slot = slots_[slot_of(ending)];
        filed_.push_back({lower(literal.text), literal.rule, ending, slot});
        slot = static_cast<std::uint16_t>(filed_.size() - 1);
    }
}

std::size_t PortableScanner::slot_of(std::uint64_t ending) {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return ending * kGoldenRatio >> (64 - kSlotBits);
}

void PortableScanner::look_up(std::uint64_t ending, std::string_view so_far,
                              std::vector<LiteralHit>& hits) const {
    for (auto index = slots_[slot_of(ending)]; index != 0; index = filed_[index].next) {
        const auto& literal = filed_[index];
        if (literal.ending != ending || literal.text.size() > so_far.size() ||
            !std::ranges::equal(literal.text, so_far.substr(so_far.size() - literal.text.size()), {}, {},
                                to_lower))
            continue;
        // A rule counts once at a place, however many of its literals end there.
        auto same = hits.rbegin();
        while (same != hits.rend() && same->end == so_far.size() && same->rule != literal.rule) ++same;
        if (same == hits.rend() || same->end != so_far.size()) hits.push_back({literal.rule, so_far.size()});
    }
}

void PortableScanner::scan(std::string_view text, std::vector<LiteralHit>& hits) const {
    std::uint64_t window = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        window = shifted_in(window, text[at]);
        for (const auto count : kEndings) {
            if (const auto ending = last_bytes(window, count); slots_[slot_of(ending)] != 0)
                look_up(ending, text.substr(0, at + 1), hits);
        }
    }
}

}  // namespace cuwhy::read
