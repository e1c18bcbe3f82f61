#include "reason/job/present.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::uint64_t kProgressOfALiveJob = 3;
// A dying rank flushes its buffered progress, and its peers run on until they need it.
constexpr std::uint64_t kProgressWhileDying = 200;
constexpr std::size_t kMostAttemptNotes = 3;

class LastAttempts {
public:
    explicit LastAttempts(const Job& job) {
        for (const auto& symptom : job.symptoms) note(symptom.place);
        for (const auto& exit : job.record.exits) note(exit.place);
        for (const auto& stop : job.record.stops) note(stop.place);
        for (const auto& process : job.record.processes) {
            if (process.last_progress_line > 0 || process.place.line == 0) note(process.place);
        }
    }

    bool is_over(const Place& place) const {
        const auto last = last_.find(scope_of(place));
        return last != last_.end() && place.attempt < last->second;
    }

private:
    // The files under torchrun's attempt_N folders go together; any other file counts its own.
    static std::string scope_of(const Place& place) {
        const auto path = path_of(place);
        return path.substr(0, std::min(path.rfind("attempt_"), path.rfind("attempt-")));
    }
    void note(const Place& place) {
        if (place.attempt == 0) return;
        int& last = last_[scope_of(place)];
        last = std::max(last, place.attempt);
    }

    std::map<std::string, int> last_;
};

// The most telling line of each earlier attempt.
class History {
public:
    void offer(const Place& place, std::string_view text, int weight) {
        auto& best = endings_[place.attempt];
        if (weight > best.first) best = {weight, cite(place, text)};
    }

    std::vector<std::string> notes() const {
        std::vector<std::string> notes;
        for (auto one = endings_.rbegin(); one != endings_.rend() && notes.size() < kMostAttemptNotes; ++one)
            notes.insert(notes.begin(), fmt::format("an earlier attempt (number {}) ended at {}",
                                                    one->first + 1, one->second.second));
        if (endings_.size() > notes.size())
            notes.insert(notes.begin(), fmt::format("{} attempts failed before the last", endings_.size()));
        return notes;
    }

private:
    std::map<int, std::pair<int, std::string>> endings_;
};

bool is_fallout(const Reading& reading) {
    return reading.effect == Effect::waited || reading.effect == Effect::cut_off;
}

void set_aside_outlived(const Job& job, Present& present) {
    const auto is_recent = [](std::uint64_t progress_after) { return progress_after < kProgressOfALiveJob; };
    const auto leeway = kProgressWhileDying + 2 * job.seats.size();
    std::erase_if(present.exits, [&](const Exit* exit) { return exit->progress_after >= leeway; });
    bool collapsed = std::any_of(present.exits.begin(), present.exits.end(),
                                 [&](const Exit* exit) { return is_recent(exit->progress_after); });
    std::map<int, const Symptom*> last_of_rank;
    for (const auto& reading : present.readings) {
        const Symptom& symptom = *reading.symptom;
        collapsed |= is_fallout(reading) && is_recent(symptom.progress_after);
        if (symptom.place.rank && reading.effect != Effect::aside)
            last_of_rank[*symptom.place.rank] = &symptom;
    }
    if (!collapsed)
        std::erase_if(present.exits, [&](const Exit* exit) { return !is_recent(exit->progress_after); });
    std::set<int> stopped;
    for (const Exit* exit : present.exits) {
        if (exit->stopped && exit->place.rank) stopped.insert(*exit->place.rank);
    }
    const auto was_outlived = [&](const Reading& reading) {
        const Symptom& symptom = *reading.symptom;
        if (reading.effect == Effect::aside || reading.effect == Effect::kernel ||
            is_recent(symptom.progress_after))
            return false;
        if (!collapsed || !symptom.place.rank || symptom.progress_after >= leeway) return true;
        const Symptom& last = *last_of_rank[*symptom.place.rank];
        const Process* voice = job.seats.at(*symptom.place.rank).last;
        const bool went_on = voice != nullptr && voice->place.same_document(symptom.place) &&
                             voice->last_progress_line > symptom.last_line;
        const bool failed_again =
            last.place.same_document(symptom.place) &&
            symptom.progress_after >= last.progress_after + kProgressOfALiveJob &&
            (went_on || symptom.progress_after > 2 * job.seats.size() + last.progress_after);
        return (failed_again && (went_on || voice == nullptr || voice->last_progress_line == 0)) ||
               (went_on && (symptom.frames.empty() || stopped.contains(*symptom.place.rank)));
    };
    const auto gone = std::stable_partition(present.readings.begin(), present.readings.end(),
                                            [&](const Reading& reading) { return !was_outlived(reading); });
    present.outlived.assign(gone, present.readings.end());
    present.readings.erase(gone, present.readings.end());
}

// Once the scheduler has sent its signal, ranks are killed and lose their peers.
void set_aside_effects_of_stop(Present& present) {
    const Stop& stop = *present.stop;
    const auto may_follow = [&](const Place& place) {
        return !place.same_document(stop.place) || place.line > stop.place.line;
    };
    std::erase_if(present.readings, [&](const Reading& reading) {
        const Place& place = reading.symptom->place;
        if (is_fallout(reading) && stop.reason == Stop::Reason::node_failed) return true;
        // A time-out takes longer than the scheduler waits, so in another file it came first.
        const bool is_quick = reading.effect == Effect::cut_off || reading.signature == nullptr;
        if (is_fallout(reading)) return may_follow(place) && (is_quick || place.same_document(stop.place));
        return reading.effect == Effect::reported && reading.signature->role == knowledge::Role::echo &&
               may_follow(place);
    });
    std::erase_if(present.exits, [&](const Exit* exit) {
        return may_follow(exit->place) &&
               (exit->place.same_document(stop.place) || exit->stopped || exit->status > 0);
    });
}

}  // namespace

std::string cite(const Place& place, std::string_view text) {
    constexpr std::size_t kLongestCitation = 120;
    return fmt::format("{}:{}{}: {}{}", base_name(path_of(place)), place.line,
                       place.rank ? fmt::format(" (rank {})", *place.rank) : "",
                       text.substr(0, kLongestCitation), text.size() > kLongestCitation ? "..." : "");
}

Present present_of(const Job& job) {
    const LastAttempts attempts(job);
    History history;
    Present present;
    for (const auto& reading : read_effects(job.symptoms)) {
        const Symptom& symptom = *reading.symptom;
        if (!attempts.is_over(symptom.place)) {
            present.readings.push_back(reading);
        } else if (reading.effect != Effect::aside) {
            history.offer(symptom.place, symptom.text, reading.effect == Effect::own ? 5 : 2);
        }
    }
    for (const auto& exit : job.record.exits) {
        if (!attempts.is_over(exit.place)) {
            present.exits.push_back(&exit);
        } else {
            history.offer(exit.place, exit.text, exit.status <= 0 && !exit.stopped ? 3 : 1);
        }
    }
    for (const auto& stop : job.record.stops) {
        const auto weight = [](const Stop& one) { return std::pair(one.reason, !one.failed_nodes.empty()); };
        if (attempts.is_over(stop.place)) {
            history.offer(stop.place, stop.text, 4);
        } else if (present.stop == nullptr || weight(stop) > weight(*present.stop)) {
            present.stop = &stop;
        }
    }
    for (const auto& stand : job.record.stands) {
        if (!attempts.is_over(stand.place)) present.stands.push_back(&stand);
    }
    for (const auto& process : job.record.processes) {
        if (!attempts.is_over(process.place) && !process.last_words.empty())
            present.processes.push_back(&process);
    }
    present.notes = history.notes();
    set_aside_outlived(job, present);
    if (present.stop != nullptr) set_aside_effects_of_stop(present);
    return present;
}

}  // namespace cuwhy::reason
