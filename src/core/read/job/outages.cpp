#include "read/job/outages.hpp"

#include <algorithm>

#include "read/quoting.hpp"
#include "util/text.hpp"

namespace cuwhy::read {

void Outages::read(const Event& event, const Place& place, std::string_view message) {
    constexpr std::size_t kMostThings = 10'000;
    const auto what = event.text("what");
    const std::pair key(place.host, std::string(event.text("name")));
    for (const auto signature : split(event.text("of"), ',')) {
        Things& things = by_signature_[std::string(signature)];
        if (things.size() == kMostThings && !things.contains(key)) continue;
        Thing& thing = things[key];
        thing.requests = std::max(0, thing.requests + (what == "asked" ? 1 : what == "withdrawn" ? -1 : 0));
        if (what == "withdrawn" && thing.requests > 0) continue;
        if (what != "down" && what != "asked") {
            thing.state = what == "unused" ? State::unused : State::up;
        } else if (thing.state == State::up) {
            thing = {State::down, place, quote_around(message, 0), thing.requests};
        }
    }
}

void Outages::keep_lasting(std::vector<Symptom>& symptoms) const {
    if (by_signature_.empty()) return;
    // Each attempt's symptom is copied for every host.
    constexpr std::size_t kMostCopies = 100'000;
    std::map<std::string_view, std::map<std::string_view, const Thing*>> down;  // by signature and host
    for (const auto& [signature, things] : by_signature_) {
        auto& by_host = down[signature];
        for (const auto& [key, thing] : things) {
            if (thing.state == State::down) by_host.try_emplace(thing.place.host, &thing);
        }
    }
    std::vector<Symptom> kept;
    std::size_t copies = 0;
    for (auto& symptom : symptoms) {
        const auto hosts = down.find(symptom.signature.view());
        if (hosts == down.end() || symptom.place.rank) {
            if (hosts == down.end() || hosts->second.contains(symptom.place.host))
                kept.push_back(std::move(symptom));
            continue;
        }
        for (const auto& [host, thing] : hosts->second) {
            if (++copies > kMostCopies) break;
            // Repeats were folded into the first, which may be of something that came back.
            Symptom& lasting = kept.emplace_back(symptom);
            lasting.place.line = thing->place.line;
            lasting.place.host = host;
            lasting.text = thing->text;
            lasting.of_earlier_boot = false;
        }
    }
    std::stable_sort(kept.begin(), kept.end(),
                     [](const Symptom& a, const Symptom& b) { return a.place.line < b.place.line; });
    symptoms = std::move(kept);
}

}  // namespace cuwhy::read
