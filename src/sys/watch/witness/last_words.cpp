#include "watch/witness/last_words.hpp"

namespace cuwhy::watch {

constexpr Duration kLastMoments(2000);

bool LastWords::are_none() const {
    return marks_.empty() || since(marks_.back().when) > kLastMoments;
}

void LastWords::count(std::string_view output) {
    const auto now = Clock::now();
    while (!marks_.empty() && now - marks_.front().when > kLastMoments) marks_.pop_front();
    if (marks_.empty() || now - marks_.back().when > kLastMoments / 10) marks_.push_back({now, lines_});
    for (auto at = output.find('\n'); at != std::string_view::npos; at = output.find('\n', at + 1)) ++lines_;
}

void LastWords::mark_last_moments(Evidence& output) const {
    constexpr std::uint64_t kLinesOfABuffer = 2000;
    if (marks_.empty()) return;
    for (auto symptom = output.symptoms.rbegin();
         symptom != output.symptoms.rend() && !symptom->signature.empty(); ++symptom) {
        const auto line = std::max(symptom->place.line, symptom->last_line);
        if (line > marks_.front().lines_before && line + kLinesOfABuffer > lines_)
            symptom->in_last_moments = true;
    }
}

}  // namespace cuwhy::watch
