#include "reason/timeline/context.hpp"

#include <algorithm>
#include <set>

#include "util/text.hpp"

namespace cuwhy::reason {

Evidence context_of(const std::vector<Failure>& failures, const Present& present, const Job& job,
                    const Evidence& all) {
    // The ranks name every host, so a few are enough here.
    constexpr int kMostHosts = 32;
    std::set<std::string> files;
    std::set<int> ranks;
    for (const auto& failure : failures) {
        for (const auto& sign : failure.signs) {
            files.insert(path_of(sign.symptom->place));
            ranks.insert(sign.symptom->place.rank.value_or(-1));
        }
    }
    std::vector<const Symptom*> foreign;
    for (const auto& reading : present.readings) {
        if (reading.fate == Fate::foreign) foreign.push_back(reading.symptom);
    }
    const auto is_foreign = [&](const Place& place, std::string_view text) {
        return contains(text, "NVRM") &&
               std::any_of(foreign.begin(), foreign.end(), [&](const Symptom* report) {
                   return place.same_document(report->place) && place.line >= report->place.line &&
                          place.line <= report->last_line;
               });
    };
    Evidence kept;
    std::set<std::tuple<std::string_view, std::string_view, std::string_view, Origin, int, int>> facts_seen;
    std::set<CueId> cues_seen;
    int hosts = 0;
    for (const bool near : {true, false}) {
        for (const Fact& fact : all.facts) {
            if (near != (fact.place.line == 0 || files.contains(path_of(fact.place)))) continue;
            const bool is_new = facts_seen
                                    .emplace(fact.name, fact.value, fact.subject, fact.origin,
                                             fact.place.post, fact.place.gpu.value_or(-1))
                                    .second;
            const bool wanted = fact.place.rank ? near && ranks.contains(*fact.place.rank) : near || is_new;
            if (!wanted || is_foreign(fact.place, fact.text) ||
                (fact.name == "job.host" && ++hosts > kMostHosts))
                continue;
            Fact located = fact;
            job.locate(located.place);
            located.place.rank = fact.place.rank;
            located.place.gpu = fact.place.gpu;
            kept.facts.add(std::move(located));
        }
        for (const Cue& cue : all.cues) {
            if (!near && cues_seen.contains(cue.name)) continue;
            if (files.contains(path_of(cue.place)) != near || is_foreign(cue.place, cue.text)) continue;
            cues_seen.insert(cue.name);
            kept.cues.push_back(cue);
            kept.cues.back().place.host.clear();
        }
    }
    return kept;
}

}  // namespace cuwhy::reason
