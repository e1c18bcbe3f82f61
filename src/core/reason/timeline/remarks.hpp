#pragma once

#include <set>

#include "model/evidence.hpp"
#include "names/cues.hpp"

namespace cuwhy::reason {

// Which cues each post holds.
class Remarks {
public:
    explicit Remarks(const std::vector<Cue>& cues) {
        for (const auto& cue : cues) seen_.emplace(cue.name, cue.place.post);
    }

    bool has(CueId name, const Symptom& beside) const { return seen_.contains({name, beside.place.post}); }

private:
    std::set<std::pair<CueId, int>> seen_;
};

}  // namespace cuwhy::reason
