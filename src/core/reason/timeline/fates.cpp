#include "reason/timeline/fates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostAttemptNotes = 3;
constexpr std::size_t kMostOutlivedNotes = 2;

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
    // The files under torchrun's attempt_N folders go together; any other file or post counts its own.
    static std::pair<std::string, int> scope_of(const Place& place) {
        const auto path = path_of(place);
        return {path.substr(0, std::min(path.rfind("attempt_"), path.rfind("attempt-"))), place.post};
    }
    void note(const Place& place) {
        if (place.attempt == 0) return;
        int& last = last_[scope_of(place)];
        last = std::max(last, place.attempt);
    }

    std::map<std::pair<std::string, int>, int> last_;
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

bool is_anothers_post(const Place& a, const Place& b) {
    return a.same_document(b) && a.post != b.post;
}

bool is_fallout(const Reading& reading) {
    return reading.effect == Effect::waited || reading.effect == Effect::cut_off;
}

template <typename Test>
void set_aside_where(Present& present, Fate fate, Test applies) {
    auto& readings = present.readings;
    const auto gone = std::stable_partition(readings.begin(), readings.end(), std::not_fn(applies));
    std::for_each(gone, readings.end(), [&](Reading& reading) { reading.fate = fate; });
    present.set_aside.insert(present.set_aside.end(), gone, readings.end());
    readings.erase(gone, readings.end());
}

bool is_recent(const Symptom& symptom) {
    return symptom.progress_after < kProgressOfALiveJob || symptom.in_last_moments;
}

// Progress after an error shows that the job outlived it, unless the job was collapsing meanwhile.
class Survival {
public:
    // Drops the exits that the job outlived.
    Survival(const Job& job, Present& present) : job_(job) {
        for (const Process* process : present.processes) {
            if (process->last_progress_line > 0) ++processes_of_log_[path_of(process->place)];
        }
        std::erase_if(present.exits,
                      [&](const Exit* exit) { return exit->progress_after >= leeway_at(exit->place); });
        const auto is_last = [](const Exit* exit) { return exit->progress_after < kProgressOfALiveJob; };
        collapsed_ = std::any_of(present.exits.begin(), present.exits.end(), is_last);
        for (const auto& reading : present.readings) {
            const Symptom& symptom = *reading.symptom;
            collapsed_ |= is_fallout(reading) && is_recent(symptom);
            if (symptom.place.rank && reading.effect != Effect::aside)
                last_of_rank_[*symptom.place.rank] = &symptom;
        }
        if (!collapsed_) present.exits.clear();
        for (const Exit* exit : present.exits) {
            if (exit->stopped && exit->place.rank) stopped_.insert(*exit->place.rank);
        }
    }

    bool outlived(const Reading& reading) const {
        const Symptom& symptom = *reading.symptom;
        if (is_recent(symptom)) return false;
        if (!collapsed_ || reading.effect == Effect::aside || !symptom.place.rank ||
            symptom.progress_after >= leeway_at(symptom.place))
            return true;
        const Symptom& last = *last_of_rank_.at(*symptom.place.rank);
        const Process* voice = job_.seats.at(*symptom.place.rank).last;
        const bool went_on = voice != nullptr && voice->place.same_document(symptom.place) &&
                             voice->last_progress_line > symptom.last_line;
        const bool failed_again =
            last.place.same_document(symptom.place) &&
            symptom.progress_after >= last.progress_after + kProgressOfALiveJob &&
            (went_on || symptom.progress_after > 2 * job_.seats.size() + last.progress_after);
        return (failed_again && (went_on || voice == nullptr || voice->last_progress_line == 0)) ||
               (went_on && (symptom.frames.empty() || stopped_.contains(*symptom.place.rank)));
    }

private:
    std::uint64_t leeway_at(const Place& place) const {
        const auto log = processes_of_log_.find(path_of(place));
        return progress_while_dying(log == processes_of_log_.end() ? 0 : log->second);
    }

    const Job& job_;
    std::map<std::string, std::size_t> processes_of_log_;  // that print progress
    std::map<int, const Symptom*> last_of_rank_;
    std::set<int> stopped_;
    bool collapsed_ = false;
};

bool fault_remains(const Reading& reading, const Remarks& remarks) {
    const auto* signature = reading.signature;
    if (signature == nullptr) return false;
    // A job whose CUDA did not start goes on too, but on the CPU.
    if (signature->falls_back)
        return reading.symptom->frames.empty() && !remarks.has("gpu-in-use", *reading.symptom);
    return signature->stage == knowledge::Stage::system && !signature->generic &&
           signature->role != knowledge::Role::warning;
}

void set_aside_outlived(const Job& job, const Remarks& remarks, Present& present) {
    const Survival survival(job, present);
    std::set<std::pair<std::string, std::uint64_t>> noted;
    std::set<SignatureId> kinds_noted;
    // A job that does nothing but skip its work has failed.
    const bool ends_otherwise =
        std::any_of(present.readings.begin(), present.readings.end(),
                    [](const Reading& one) { return one.effect == Effect::own && !one.symptom->handled; });
    for (auto& reading : present.readings) {
        const Symptom& symptom = *reading.symptom;
        const bool handled = symptom.handled && (ends_otherwise || remarks.has("progress", symptom));
        // A complaint is no event, so nothing comes after it.
        if ((reading.signature != nullptr && reading.signature->in_prose) ||
            !(handled || survival.outlived(reading)))
            continue;
        reading.fate = fault_remains(reading, remarks) ? Fate::lingers : Fate::outlived;
        if (reading.fate == Fate::lingers && reading.effect != Effect::kernel) reading.effect = Effect::aside;
        const bool is_gpu_error =
            reading.signature != nullptr && reading.signature->role == knowledge::Role::failure;
        if (reading.fate == Fate::outlived && is_gpu_error && noted.size() < kMostOutlivedNotes &&
            kinds_noted.insert(symptom.signature).second &&
            noted.emplace(path_of(symptom.place), symptom.place.line).second)
            present.notes.push_back("the job went on after " + describe(symptom));
    }
    // A warning that the job outlived may still tell why it failed later.
    set_aside_where(present, Fate::outlived, [](const Reading& reading) {
        const bool only_warns = reading.effect == Effect::aside || reading.effect == Effect::kernel;
        return reading.fate == Fate::outlived &&
               !(only_warns && reading.signature->role != knowledge::Role::failure);
    });
}

// Once the scheduler has sent its signal, ranks are killed and lose their peers.
void set_aside_effects_of_stop(Present& present) {
    const Stop& stop = *present.stop;
    const auto may_follow = [&](const Place& place) {
        return !place.same_document(stop.place) || place.line > stop.place.line;
    };
    set_aside_where(present, Fate::echo, [&](const Reading& reading) {
        const Place& place = reading.symptom->place;
        if (is_anothers_post(stop.place, place)) return false;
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

std::string describe(const Symptom& symptom) {
    constexpr std::size_t kLongestShown = 100;
    return fmt::format("line {} ({})", symptom.place.line, symptom.text.substr(0, kLongestShown));
}

Present present_of(const Job& job, const Remarks& remarks) {
    const LastAttempts attempts(job);
    History history;
    Present present;
    present.readings.reserve(job.symptoms.size());
    for (const auto& symptom : job.symptoms) present.readings.push_back(reading_of(symptom));
    set_aside_where(present, Fate::superseded,
                    [&](const Reading& one) { return attempts.is_over(one.symptom->place); });
    for (const auto& [symptom, signature, effect, fate] : present.set_aside) {
        if (effect != Effect::aside)
            history.offer(symptom->place, symptom->text, effect == Effect::own ? 5 : 2);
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
        if (!job.symptoms.empty() && is_anothers_post(stop.place, job.symptoms.front().place)) continue;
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
    set_aside_outlived(job, remarks, present);
    if (present.stop != nullptr) set_aside_effects_of_stop(present);
    return present;
}

}  // namespace cuwhy::reason
