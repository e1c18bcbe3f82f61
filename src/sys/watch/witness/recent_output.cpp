#include "watch/witness/recent_output.hpp"

#include <algorithm>

#include "read/log_reader.hpp"

namespace cuwhy::watch {

void RecentOutput::write(std::string_view text) {
    constexpr std::size_t kKept = std::size_t{256} << 10;
    tail_ += text;
    if (tail_.size() < 2 * kKept) return;
    const auto dropped = std::string_view(tail_).substr(0, tail_.size() - kKept);
    lines_dropped_ += std::count(dropped.begin(), dropped.end(), '\n');
    tail_.erase(0, dropped.size());
}

Evidence RecentOutput::read(const std::string& source) const {
    read::LogReader reader(source);
    reader.write(tail_);
    Evidence evidence = reader.finish();
    for (auto& symptom : evidence.symptoms) {
        symptom.place.line += lines_dropped_;
        symptom.last_line += lines_dropped_;
        for (auto& frame : symptom.frames) frame.place.line += lines_dropped_;
    }
    for (auto& cue : evidence.cues) cue.place.line += lines_dropped_;
    for (Fact fact : std::exchange(evidence.facts, {})) {
        if (fact.place.line != 0) fact.place.line += lines_dropped_;
        evidence.facts.add(std::move(fact));
    }
    return evidence;
}

}  // namespace cuwhy::watch
