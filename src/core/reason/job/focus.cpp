#include "reason/job/focus.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "names/signatures.hpp"
#include "reason/priors.hpp"
#include "util/host_list.hpp"

namespace cuwhy::reason {
namespace {

constexpr int kMostValuesFromOtherFiles = 32;
constexpr std::size_t kMostHostNotes = 2;
// More than clocks and time zones differ by.
constexpr double kSecondsOfAnOldXid = 86'400;

// Adds the facts and cues: all from the files of the symptoms, and from the rest those that are new.
void keep_context(const Job& job, const Evidence& all, Evidence& kept) {
    std::set<std::string> files;
    std::set<int> ranks;
    for (const auto& symptom : kept.symptoms) {
        files.insert(path_of(symptom.place));
        ranks.insert(symptom.place.rank.value_or(-1));
    }
    std::set<std::tuple<std::string_view, std::string_view, std::string_view, int>> facts_seen;
    std::map<std::string_view, int> values;
    std::set<std::string_view> cues_seen;
    for (const bool near : {true, false}) {
        for (const Fact& fact : all.facts) {
            const bool is_near = fact.place.line == 0 || files.contains(path_of(fact.place));
            if (is_near != near) continue;
            const bool is_new =
                facts_seen.emplace(fact.name, fact.value, fact.subject, fact.place.gpu.value_or(-1)).second;
            if (fact.place.rank ? !near || !ranks.contains(*fact.place.rank)
                                : !near && (!is_new || ++values[fact.name] > kMostValuesFromOtherFiles)) {
                continue;
            }
            Fact located = fact;
            job.locate(located.place);
            located.place.rank = fact.place.rank;
            located.place.gpu = fact.place.gpu;
            kept.facts.add(std::move(located));
        }
        for (const Cue& cue : all.cues) {
            if (files.contains(path_of(cue.place)) != near) continue;
            if (!cues_seen.insert(cue.name).second && !near) continue;
            kept.cues.push_back(cue);
            kept.cues.back().place.host.clear();
        }
    }
    kept.warnings = all.warnings;
}

class XidFilter {
public:
    XidFilter(const Onset& onset, const Job& job) : onset_(onset) {
        std::optional<double> start;
        for (const auto& process : job.record.processes) {
            if (process.place.rank && process.first_clock)
                start = std::min(start.value_or(*process.first_clock), *process.first_clock);
        }
        for (const auto& report : job.record.kernel_reports) {
            const bool is_old = start && report.clock && *report.clock < *start - kSecondsOfAnOldXid;
            only_old_.try_emplace(report.place.host, true).first->second &= is_old;
        }
        for (const auto& [rank, seat] : job.seats) {
            for (const std::string_view name : {short_host(seat.host), std::string_view(seat.host_label)}) {
                if (name.empty()) continue;
                hosts_.insert(name);
                if (rank == onset.rank) own_hosts_.insert(name);
            }
            all_seated_ &= !seat.host.empty();
        }
    }

    // Why it has no bearing on the failure; empty if it may have.
    std::string objection(const Reading& reading, bool is_plain_error) const {
        const auto host = short_host(reading.symptom->place.host);
        const auto old = only_old_.find(reading.symptom->place.host);
        if (old != only_old_.end() && old->second) return "is from before the job";
        if (!host.empty() && all_seated_ && !hosts_.empty() && !hosts_.contains(host))
            return "is from a host outside the job";
        const bool has_own_cause = onset_.ending == Ending::failed || onset_.ending == Ending::killed;
        if (!host.empty() && !own_hosts_.empty() && !own_hosts_.contains(host) &&
            (has_own_cause || !is_hardware_report(reading))) {
            return "is from another host than the first failure";
        }
        return is_plain_error ? "does not explain the first failure" : "";
    }
    bool is_on_own_host(const Place& place) const { return own_hosts_.contains(short_host(place.host)); }

private:
    const Onset& onset_;
    std::map<std::string, bool> only_old_;
    std::set<std::string_view> hosts_;
    std::set<std::string_view> own_hosts_;
    bool all_seated_ = true;
};

SignatureId signature_of_death(int status) {
    switch (status) {
        case 0:
            return "launcher-rank-died";
        case -7:
            return "launcher-rank-bus-error";
        case -9:
            return "launcher-rank-killed";
        case -11:
            return "launcher-rank-crashed";
        default:
            return {};
    }
}

// What the onset shows that no line says by itself.
void add_conclusions(const Onset& onset, Evidence& kept) {
    const auto add_symptom = [&](SignatureId signature) {
        kept.symptoms.push_back(
            {.signature = signature, .place = onset.quote->place, .text = onset.quote->text});
    };
    if (onset.exit != nullptr && !signature_of_death(onset.exit->status).empty())
        add_symptom(signature_of_death(onset.exit->status));
    if (onset.hangs) add_symptom("launcher-rank-fell-silent");
    if (onset.stragglers && !onset.stragglers->fact.empty())
        kept.facts.add({"job.straggler", onset.stragglers->fact, Origin::inferred});
}

bool is_explained_by(const Onset& onset, const Reading& reading, bool launcher_killed) {
    const bool has_cause =
        onset.ending == Ending::failed || onset.ending == Ending::killed || onset.ending == Ending::exited;
    if (reading.effect == Effect::waited || reading.effect == Effect::cut_off) return has_cause;
    if (reading.effect != Effect::reported || reading.signature->role != knowledge::Role::echo) return false;
    // A launcher kills the ranks that do not end when it tells them to.
    return onset.ending == Ending::failed || onset.exit != nullptr || launcher_killed;
}

}  // namespace

Evidence focus_on(const Onset& onset, const Present& present, const Job& job, const Evidence& evidence,
                  std::vector<std::string>& notes) {
    const bool launcher_killed = std::any_of(present.exits.begin(), present.exits.end(),
                                             [](const Exit* exit) { return exit->stopped; });
    const auto is_gpu_error = [](const Reading& one) {
        return one.effect == Effect::own && one.signature != nullptr;
    };
    const bool is_plain_error = onset.ending == Ending::failed &&
                                std::none_of(present.readings.begin(), present.readings.end(), is_gpu_error);
    const XidFilter xids(onset, job);

    // The suspects' own copies are the ones to keep, in the suspects' order.
    std::vector<std::pair<std::ptrdiff_t, const Reading*>> readings;
    for (const auto& reading : present.readings) {
        const auto suspect =
            std::find(onset.suspects.begin(), onset.suspects.end(), reading.symptom->place.rank);
        const bool is_near = reading.effect == Effect::kernel && xids.is_on_own_host(reading.symptom->place);
        readings.emplace_back(is_near ? 0 : suspect - onset.suspects.begin(), &reading);
    }
    std::stable_sort(readings.begin(), readings.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<const Reading*> chosen;
    std::set<std::string> kinds;
    std::size_t host_notes = 0;
    for (const auto& [order, reading] : readings) {
        const auto objection =
            reading->effect == Effect::kernel ? xids.objection(*reading, is_plain_error) : "";
        if (!objection.empty() && is_hardware_report(*reading) && host_notes++ < kMostHostNotes)
            notes.push_back("the kernel's report " + objection + ": " +
                            cite(reading->symptom->place, reading->symptom->text));
        if (objection.empty() && !is_explained_by(onset, *reading, launcher_killed) &&
            kinds.insert(kind_of(*reading)).second)
            chosen.push_back(reading);
    }
    // Within one file the order of reading is the order of events.
    if (job.documents() == 1) std::sort(chosen.begin(), chosen.end());

    Evidence kept;
    for (const Reading* reading : chosen) {
        Symptom& symptom = kept.symptoms.emplace_back(*reading->symptom);
        if (reading->effect != Effect::aside && symptom.place.rank) symptom.progress_after = 0;
        if (reading->effect == Effect::kernel && xids.is_on_own_host(symptom.place))
            symptom.place.host = job.seats.at(*onset.rank).host;
    }
    add_conclusions(onset, kept);
    kinds.clear();
    for (const auto& reading : present.outlived) {
        if (!kinds.insert(kind_of(reading)).second) continue;
        kept.symptoms.push_back(*reading.symptom);
        kept.symptoms.back().progress_after = std::numeric_limits<std::uint64_t>::max();
    }
    keep_context(job, evidence, kept);
    return kept;
}

Evidence without_repeats(const Job& job, const Evidence& evidence) {
    Evidence kept;
    std::set<std::tuple<std::string, int, int, bool>> kinds;
    for (const auto& reading : read_effects(evidence.symptoms)) {
        const Symptom& symptom = *reading.symptom;
        if (kinds
                .emplace(kind_of(reading), symptom.place.post, symptom.place.attempt,
                         symptom.progress_after > 2)
                .second)
            kept.symptoms.push_back(symptom);
    }
    keep_context(job, evidence, kept);
    return kept;
}

}  // namespace cuwhy::reason
