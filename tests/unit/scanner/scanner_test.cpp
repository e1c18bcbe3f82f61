#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "scanner/portable.hpp"

namespace cuwhy::read {
namespace {

// Whole literals, their pieces and stray bytes, in any case.
std::string text_of_literals(std::mt19937& chance) {
    const auto literals = knowledge::literals();
    std::string text;
    for (int piece = 0; piece < 200; ++piece) {
        auto literal = literals[chance() % literals.size()].text;
        if (chance() % 4 == 0) literal.remove_prefix(chance() % literal.size());
        if (chance() % 4 == 0) literal.remove_suffix(chance() % literal.size());
        for (const char c : literal) text += c >= 'a' && c <= 'z' && chance() % 8 == 0 ? char(c - 32) : c;
        if (chance() % 2 == 0) text += static_cast<char>(0x1c + chance() % 228);
        if (chance() % 16 == 0) text += '\0';
    }
    return text;
}

std::vector<std::pair<std::size_t, unsigned>> in_order(const std::vector<LiteralHit>& hits) {
    std::vector<std::pair<std::size_t, unsigned>> places;
    places.reserve(hits.size());
    for (const auto& hit : hits) places.emplace_back(hit.end, hit.rule);
    std::ranges::sort(places);
    return places;
}

TEST(PortableScanner, FindsWhatVectorscanFinds) {
    std::mt19937 chance(1);
    for (const auto which : {Literals::all, Literals::rare, Literals::progress}) {
        const PortableScanner scanner(knowledge::literals(), which);
        std::size_t found = 0;
        for (int round = 0; round < 200; ++round) {
            const auto text = text_of_literals(chance);
            std::vector<LiteralHit> ours;
            std::vector<LiteralHit> theirs;
            scanner.scan(text, ours);
            scan_literals(which, text, theirs);
            ASSERT_EQ(in_order(ours), in_order(theirs)) << text;
            ASSERT_TRUE(std::ranges::is_sorted(ours, {}, &LiteralHit::end));
            found += ours.size();
        }
        EXPECT_GT(found, 0U);
    }
}

}  // namespace
}  // namespace cuwhy::read
