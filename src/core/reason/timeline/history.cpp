#include "reason/timeline/history.hpp"

#include <fmt/core.h>

#include <set>

namespace cuwhy::reason {
namespace {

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

template <typename Test>
void supersede(Present& present, std::string_view note, Test applies) {
    std::set<SignatureId> kinds;
    for (const auto& reading : present.readings) {
        if (!applies(reading) && reading.signature != nullptr) kinds.insert(reading.symptom->signature);
    }
    const auto most = kinds.size() + kMostAttemptNotes;
    for (auto reading = present.readings.rbegin(); reading != present.readings.rend(); ++reading) {
        const bool is_error =
            reading->signature == nullptr || reading->signature->role == knowledge::Role::failure;
        const Symptom& symptom = *reading->symptom;
        if (is_error && kinds.size() < most && applies(*reading) && kinds.insert(symptom.signature).second)
            present.notes.push_back(fmt::format("{} {}", note, cite(symptom.place, symptom.text)));
    }
    set_aside_where(present, Fate::superseded, applies);
}

void set_aside_earlier_boots(Present& present) {
    supersede(present, "an earlier boot or an old log has",
              [](const Reading& one) { return one.symptom->of_earlier_boot; });
}

std::string_view script_of(const Reading& reading) {
    const auto& frames = reading.symptom->frames;
    const auto top = std::find_if(frames.begin(), frames.end(),
                                  [](const Frame& frame) { return frame.function == "<module>"; });
    return top == frames.end() ? std::string_view{} : top->file;
}

// Runs that are appended to one log leave no seam: but a script died, started up, and died anew.
// Another script's death may follow from the first's.
void set_aside_earlier_runs(const Remarks& remarks, Present& present) {
    std::map<std::string, std::uint64_t> last_death_to_pass;  // by document
    for (const auto& reading : present.readings) {
        const Symptom& death = *reading.symptom;
        if (script_of(reading).empty() || death.place.cell > 0) continue;
        const auto dies_anew = [&](const Reading& later) {
            return later.effect == Effect::own && script_of(later) == script_of(reading) &&
                   later.symptom->place.same_document(death.place) &&
                   remarks.has_between("run-starts", death, death.last_line, later.symptom->place.line);
        };
        if (!remarks.follows("run-starts", death)) continue;
        if (std::any_of(present.readings.begin(), present.readings.end(), dies_anew))
            last_death_to_pass[path_of(death.place)] = death.last_line;
    }
    if (last_death_to_pass.empty()) return;
    supersede(present, "an earlier run ended at", [&](const Reading& one) {
        const auto death = last_death_to_pass.find(path_of(one.symptom->place));
        return death != last_death_to_pass.end() && one.symptom->last_line <= death->second;
    });
}

}  // namespace

Present last_run_of(const Job& job, const Remarks& remarks) {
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
    // Replies hold other people's dumps.
    const auto is_current = [&](const Place& place) { return place.post == 0 && !attempts.is_over(place); };
    for (const auto& stack : job.record.stacks) {
        if (is_current(stack.place)) present.stacks.push_back(&stack);
    }
    for (const auto& finding : job.record.ras_findings) {
        if (is_current(finding.place)) present.ras_findings.push_back(finding);
    }
    present.notes = history.notes();
    set_aside_earlier_boots(present);
    if (job.seats.size() < 2 && present.exits.empty()) set_aside_earlier_runs(remarks, present);
    return present;
}

}  // namespace cuwhy::reason
