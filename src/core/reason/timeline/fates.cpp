#include "reason/timeline/fates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "names/signatures.hpp"
#include "reason/timeline/history.hpp"
#include "reason/timeline/host_reports.hpp"
#include "reason/timeline/ranks.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostOutlivedNotes = 2;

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

bool much_follows(const Symptom& symptom, std::uint64_t lines = kLinesOfAnEnding) {
    return symptom.in_a_log && symptom.lines_after > lines;
}

bool plain_error_is_left_behind(const Symptom& symptom, const Remarks& remarks) {
    // A tracker and a scheduler each print a summary after a traceback.
    constexpr std::uint64_t kLinesOfSummaries = 150;
    const bool finished = remarks.follows("finished", symptom);
    const auto is_the_script = [](const Frame& frame) { return frame.function == "<module>"; };
    switch (symptom.form) {
        case Symptom::Form::raised:
            return !symptom.place.rank &&
                   (much_follows(symptom, kLinesOfSummaries) ||
                    (finished && much_follows(symptom) &&
                     std::none_of(symptom.frames.begin(), symptom.frames.end(), is_the_script)));
        case Symptom::Form::stated:
            return finished || (much_follows(symptom) && !symptom.place.rank);
        default:
            return finished || symptom.in_a_log;
    }
}

// Progress is not all that shows that a job went on: so does its end, or in a log, much other output.
bool is_left_behind(const Reading& reading, const Remarks& remarks) {
    using knowledge::Stage;
    const auto& [symptom, signature] = std::tie(*reading.symptom, reading.signature);
    if (symptom.in_last_moments) return false;
    if (signature == nullptr) return plain_error_is_left_behind(symptom, remarks);
    if (symptom.form == Symptom::Form::raised || reading.effect == Effect::kernel) return false;
    const bool is_a_warning = signature->role == knowledge::Role::warning;
    // An allocator that only warns tries again.
    if (is_a_warning && symptom.in_a_log && signature->stage == Stage::alloc) return true;
    if (is_a_warning || symptom.form == Symptom::Form::warned) {
        if (much_follows(symptom) || remarks.follows("finished", symptom)) return true;
    }
    // A library that is needed ends the process at once; a plug-in does not.
    if (signature->stage == Stage::load)
        return symptom.form == Symptom::Form::mentioned && much_follows(symptom) &&
               !remarks.follows("wrapper-exception", symptom);
    // Ranks that have done their work often trip over one another on the way out.
    return signature->stage == Stage::collective && reading.effect != Effect::waited &&
           symptom.progress_before > 0 &&
           remarks.last_line_of("training-finished", symptom) > remarks.last_line_of("progress", symptom);
}

bool fault_remains(const Reading& reading, const Remarks& remarks) {
    const auto* signature = reading.signature;
    if (signature == nullptr) return false;
    // A job whose CUDA did not start goes on too, but on the CPU.
    if (signature->falls_back) {
        const Symptom& symptom = *reading.symptom;
        const bool matters = signature->usual_without_gpu ? remarks.gpu_was_wanted(symptom)
                                                          : !remarks.follows("built", symptom);
        const bool is_only_imported =
            signature->on_import && symptom.in_a_log && !remarks.has("tensorflow-runs-the-job", symptom);
        return matters && !is_only_imported && symptom.frames.empty() && !remarks.has("gpu-in-use", symptom);
    }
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
    // A kernel's assertion ends the process at its next call, whatever progress was still to be printed.
    const bool dies_of_an_assertion =
        std::any_of(present.readings.begin(), present.readings.end(), [&](const Reading& one) {
            return one.symptom->signature == "cuda-assertion" && !survival.outlived(one);
        });
    for (auto& reading : present.readings) {
        const Symptom& symptom = *reading.symptom;
        if (dies_of_an_assertion && remarks.is_on_its_line("kernel-assertion", symptom)) continue;
        const bool handled = symptom.handled && (ends_otherwise || remarks.has("progress", symptom));
        // A complaint is no event, so nothing comes after it.
        if ((reading.signature != nullptr && reading.signature->in_prose) ||
            !(handled || survival.outlived(reading) || is_left_behind(reading, remarks)))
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
    // Slurm stops a whole job, but Kubernetes takes one pod, and the rest wait for it until they abort.
    const bool took_one_pod = !stop.place.pod.empty() && stop.reason >= Stop::Reason::outgrew_storage;
    const auto may_follow = [&](const Place& place) {
        return !place.same_document(stop.place) || place.line > stop.place.line;
    };
    set_aside_where(present, Fate::echo, [&](const Reading& reading) {
        const Place& place = reading.symptom->place;
        if (is_anothers_post(stop.place, place)) return false;
        if (is_fallout(reading) && stop.reason == Stop::Reason::node_failed) return true;
        if (is_fallout(reading) && took_one_pod && place.pod != stop.place.pod) return true;
        // A time-out takes longer than the scheduler waits, so in another file it came first.
        const bool is_quick = reading.effect == Effect::cut_off || reading.signature == nullptr;
        if (is_fallout(reading)) return may_follow(place) && (is_quick || place.same_document(stop.place));
        return reading.effect == Effect::reported && reading.signature->role == knowledge::Role::echo &&
               may_follow(place);
    });
    std::erase_if(present.exits, [&](const Exit* exit) {
        return may_follow(exit->place) && (exit->place.same_document(stop.place) || exit->stopped ||
                                           exit->status > 0 || (took_one_pod && !is_sudden(*exit)));
    });
}

}  // namespace

std::string cite(const Place& place, std::string_view text) {
    constexpr std::size_t kLongestCitation = 120;
    const auto where =
        !place.pod.empty() ? "pod " + place.pod : fmt::format("{}:{}", base_name(place.file()), place.line);
    return fmt::format("{}{}: {}{}", where, place.rank ? fmt::format(" (rank {})", *place.rank) : "",
                       text.substr(0, kLongestCitation), text.size() > kLongestCitation ? "..." : "");
}

std::string describe(const Symptom& symptom) {
    constexpr std::size_t kLongestShown = 100;
    return fmt::format("line {} ({})", symptom.place.line, symptom.text.substr(0, kLongestShown));
}

Present present_of(const Job& job, const Remarks& remarks) {
    Present present = last_run_of(job, remarks);
    set_aside_outlived(job, remarks, present);
    set_aside_hearsay(remarks, present);
    set_aside_unrelated_reports(remarks, present);
    // As a job ends, its ranks warn that they have lost the first to leave.
    const auto only_warns = [](const Reading& one) { return one.symptom->form == Symptom::Form::warned; };
    if (present.exits.empty() && std::all_of(present.readings.begin(), present.readings.end(), only_warns))
        set_aside_where(present, Fate::outlived, [&](const Reading& one) {
            return one.effect == Effect::cut_off && remarks.has("process-exits", *one.symptom);
        });
    if (present.stop != nullptr) set_aside_effects_of_stop(present);
    return present;
}

}  // namespace cuwhy::reason
