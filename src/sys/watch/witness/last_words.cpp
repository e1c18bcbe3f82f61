#include "watch/witness/last_words.hpp"

#include <limits>

#include "knowledge/rules.hpp"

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
    auto least_progress = std::numeric_limits<std::uint64_t>::max();
    for (const auto& symptom : output.symptoms) {
        const auto* signature = knowledge::find_signature(symptom.signature);
        if (signature != nullptr && signature->role == knowledge::Role::failure)
            least_progress = std::min(least_progress, symptom.progress_after);
    }
    for (auto symptom = output.symptoms.rbegin();
         symptom != output.symptoms.rend() && !symptom->signature.empty(); ++symptom) {
        const auto line = std::max(symptom->place.line, symptom->last_line);
        const bool is_last = symptom->progress_after <= least_progress;
        if (is_last && line > marks_.front().lines_before && line + kLinesOfABuffer > lines_)
            symptom->in_last_moments = true;
    }
}

}  // namespace cuwhy::watch
