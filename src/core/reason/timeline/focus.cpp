#include "reason/timeline/focus.hpp"

#include <algorithm>
#include <set>

#include "names/signatures.hpp"
#include "util/host_list.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostHostNotes = 2;
// More than clocks and time zones differ by.
constexpr double kSecondsOfAnOldXid = 86'400;

class XidFilter {
public:
    XidFilter(const Onset& onset, const Job& job) : onset_(onset) {
        std::optional<Moment> start;
        for (const auto& process : job.record.processes) {
            if (process.place.rank && process.first_clock)
                start = std::min(start.value_or(*process.first_clock), *process.first_clock);
        }
        for (const auto& report : job.record.kernel_reports) {
            const bool is_old =
                start && report.clock && seconds_between(*report.clock, *start) > kSecondsOfAnOldXid;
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

bool is_explained_by(const Onset& onset, const Reading& reading, bool launcher_killed) {
    const bool has_cause =
        onset.ending == Ending::failed || onset.ending == Ending::killed || onset.ending == Ending::exited;
    if (is_fallout(reading)) return has_cause;
    if (reading.effect != Effect::reported || reading.signature->role != knowledge::Role::echo) return false;
    // A launcher kills the ranks that do not end when it tells them to.
    return onset.ending == Ending::failed || onset.exit != nullptr || launcher_killed;
}

}  // namespace

std::vector<Symptom> symptoms_of(const Onset& onset) {
    std::vector<Symptom> symptoms;
    for (const auto signature :
         {onset.exit != nullptr ? signature_of_death(onset.exit->status) : SignatureId{}, onset.hang}) {
        if (!signature.empty()) symptoms.push_back({signature, onset.quote->place, onset.quote->text});
    }
    return symptoms;
}

std::vector<Reading> focus_on(const Onset& onset, const Job& job, Present& present) {
    const bool launcher_killed = std::any_of(present.exits.begin(), present.exits.end(),
                                             [](const Exit* exit) { return exit->stopped; });
    const auto is_gpu_error = [](const Reading& one) {
        return one.effect == Effect::own && one.signature != nullptr;
    };
    const bool is_plain_error = onset.ending == Ending::failed &&
                                std::none_of(present.readings.begin(), present.readings.end(), is_gpu_error);
    const XidFilter xids(onset, job);

    // The suspects' own copies are the ones to keep, in the suspects' order.
    std::vector<std::pair<std::ptrdiff_t, Reading*>> readings;
    for (auto& reading : present.readings) {
        const auto suspect =
            std::find(onset.suspects.begin(), onset.suspects.end(), reading.symptom->place.rank);
        const bool is_near = reading.effect == Effect::kernel && xids.is_on_own_host(reading.symptom->place);
        readings.emplace_back(is_near ? 0 : suspect - onset.suspects.begin(), &reading);
    }
    std::stable_sort(readings.begin(), readings.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<Reading> chosen;
    std::set<std::string> kinds;
    std::size_t host_notes = 0;
    for (const auto& [order, reading] : readings) {
        const auto objection =
            reading->effect == Effect::kernel ? xids.objection(*reading, is_plain_error) : "";
        if (!objection.empty() && is_hardware_report(*reading) && host_notes++ < kMostHostNotes)
            present.notes.push_back("the kernel's report " + objection + ": " +
                                    cite(reading->symptom->place, reading->symptom->text));
        if (!objection.empty()) {
            reading->fate = Fate::foreign;
        } else if (is_explained_by(onset, *reading, launcher_killed)) {
            reading->fate = Fate::echo;
        } else if (!kinds.insert(kind_of(*reading)).second) {
            reading->fate = Fate::repeat;
        } else {
            chosen.push_back(*reading);
        }
    }
    // Within one file the order of reading is the order of events.
    if (job.documents() == 1)
        std::sort(chosen.begin(), chosen.end(),
                  [](const Reading& a, const Reading& b) { return a.symptom < b.symptom; });
    return chosen;
}

}  // namespace cuwhy::reason
