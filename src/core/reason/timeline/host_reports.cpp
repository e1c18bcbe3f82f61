#include "reason/timeline/host_reports.hpp"

#include <set>

#include "reason/priors.hpp"

namespace cuwhy::reason {
namespace {

using knowledge::Stage;

bool is_of_storage(const Reading& reading) {
    return reading.effect == Effect::kernel && reading.signature->component == Component::storage;
}

bool is_of_an_adapter(const Reading& reading) {
    return reading.effect == Effect::kernel && reading.signature->stage == Stage::collective;
}

bool fails_to_communicate(const Reading& reading) {
    return is_fallout(reading) || (reading.effect == Effect::own && reading.signature != nullptr &&
                                   reading.signature->stage == Stage::collective);
}

// Later in the same log, or anywhere in another.
bool job_finished(const Symptom& report, const Remarks& remarks) {
    return remarks.follows("finished", report) ||
           (remarks.has("finished", report) && remarks.last_line_of("finished", report) == 0);
}

}  // namespace

void set_aside_hearsay(const Remarks& remarks, Present& present) {
    constexpr std::size_t kShortestList = 3;
    std::set<SignatureId> kinds;
    bool has_own_error = false;
    for (const auto& reading : present.readings) {
        if (reading.symptom->is_hearsay && reading.effect == Effect::kernel)
            kinds.insert(reading.symptom->signature);
        has_own_error |= !reading.symptom->is_hearsay && reading.effect == Effect::own;
    }
    if (kinds.size() >= kShortestList)
        present.notes.emplace_back(
            "Xids are named here, but not by the driver; to read its own lines: sudo dmesg | cuwhy");
    set_aside_where(present, Fate::foreign, [&](const Reading& one) {
        const Symptom& symptom = *one.symptom;
        return symptom.is_hearsay &&
               (kinds.size() >= kShortestList || symptom.progress_after > 0 ||
                remarks.follows("finished", symptom) ||
                (symptom.in_a_log && (has_own_error || symptom.lines_after > kLinesOfAnEnding)));
    });
}

void set_aside_unrelated_reports(const Remarks& remarks, Present& present) {
    const bool lost_contact = std::ranges::any_of(present.readings, fails_to_communicate);
    const bool has_other_error = std::ranges::any_of(present.readings, [](const Reading& one) {
        return one.effect == Effect::own && !fails_to_communicate(one);
    });
    const auto did_no_harm = [&](const Reading& one) {
        return !lost_contact && !has_other_error && job_finished(*one.symptom, remarks);
    };
    for (const auto& reading : present.readings) {
        if (!is_of_storage(reading) || did_no_harm(reading)) continue;
        if (!present.storage ||
            reading.signature->operator_action > present.storage->signature->operator_action)
            present.storage = reading;
    }
    set_aside_where(present, Fate::foreign, [&](const Reading& one) {
        return is_of_storage(one) ||
               (is_of_an_adapter(one) && ((has_other_error && !lost_contact) || did_no_harm(one)));
    });
}

std::vector<std::string> hosts_reported(const Present& present) {
    std::set<std::string> hosts;
    for (const auto& [symptom, signature, effect, fate] : present.readings) {
        if (effect == Effect::kernel && fate != Fate::foreign && !symptom->place.host.empty() &&
            leading_cause(*signature) == "hardware-fault")
            hosts.insert(symptom->place.host);
    }
    return {hosts.begin(), hosts.end()};
}

}  // namespace cuwhy::reason
