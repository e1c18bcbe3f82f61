#include "reason/job/explain_job.hpp"

#include <algorithm>
#include <set>

#include "reason/chain.hpp"
#include "reason/explain.hpp"
#include "reason/job/decision.hpp"
#include "reason/job/focus.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kSymptomsWorthFolding = 256;
constexpr std::size_t kFilesWorthFolding = 32;

// Two shared logs in which the same rank fails are of different jobs, unless one is the other's .err.
bool mixes_jobs(const Job& job) {
    std::map<std::string, std::set<int>> ranks_of_log;
    for (const auto& symptom : job.symptoms) {
        const auto path = path_of(symptom.place);
        if (symptom.place.rank) ranks_of_log[path.substr(0, path.rfind('.'))].insert(*symptom.place.rank);
    }
    std::set<int> seen;
    for (const auto& [log, ranks] : ranks_of_log) {
        if (ranks.size() < 2) continue;
        const auto known = seen.size();
        seen.insert(ranks.begin(), ranks.end());
        if (seen.size() < known + ranks.size()) return true;
    }
    return false;
}

bool is_one_job(const Job& job) {
    const auto& symptoms = job.symptoms;
    const auto is_apart = [&](const Symptom& symptom) {
        return symptom.place.cell > 0 || symptom.place.post != symptoms.front().place.post;
    };
    if (std::any_of(symptoms.begin(), symptoms.end(), is_apart) || mixes_jobs(job)) return false;
    const JobRecord& record = job.record;
    // A few scattered numbers before lines are not ranks.
    const bool has_ranks =
        job.seats.size() > 1 &&
        (!record.stands.empty() || static_cast<std::size_t>(job.size()) <= 8 * job.seats.size());
    return has_ranks || !record.exits.empty() || !record.stops.empty() || record.seconds_silent;
}

std::optional<int> gpu_of(const Quote& failure, const Report& report, const Job& job) {
    static const Pattern named(R"(\bGPU (\d{1,2})\b|\bon device (\d{1,2})\b)");
    if (failure.place.gpu) return failure.place.gpu;
    if (const auto match = named.search(failure.text))
        return static_cast<int>(*parse_integer((*match)[1].empty() ? (*match)[2] : (*match)[1]));
    // A rank that ran kernels did so on the GPU of its local rank.
    const auto* signature =
        report.diagnoses.empty() ? nullptr : knowledge::find_signature(report.diagnoses[0].signature);
    const auto seat = job.seats.find(failure.place.rank.value_or(-1));
    const bool used_it =
        signature != nullptr && !signature->generic &&
        (signature->stage == knowledge::Stage::kernel || signature->stage == knowledge::Stage::handle);
    return used_it && seat != job.seats.end() ? seat->second.local_rank : std::nullopt;
}

// The diagnosis may rest on a kernel's report or another rank's time-out; the failure is the rank's.
void place_failure(const Onset& onset, const Present& present, const Job& job, Report& report) {
    if (!onset.quote) {
        if (!report.failure && present.stop != nullptr)
            report.failure = Quote{present.stop->place, present.stop->text};
        return;
    }
    const auto is_shown = [&](const Reading& reading) {
        const Place& place = reading.symptom->place;
        return report.failure && place.same_document(report.failure->place) &&
               place.line == report.failure->place.line;
    };
    const auto shown = std::find_if(present.readings.begin(), present.readings.end(), is_shown);
    const bool shows_own_error =
        shown != present.readings.end() && (shown->effect == Effect::own || shown->effect == Effect::aside);
    const bool blames_other_host = shown != present.readings.end() && shown->effect == Effect::kernel &&
                                   !report.failure->place.host.empty() && !onset.quote->place.host.empty() &&
                                   report.failure->place.host != onset.quote->place.host;
    if (blames_other_host) return;
    if (report.failure && onset.quote->place.line == 0) {
        Place& place = report.failure->place;
        std::tie(place.rank, place.host, place.gpu) =
            std::tie(onset.quote->place.rank, onset.quote->place.host, onset.quote->place.gpu);
        report.failure->note = "not this rank's own line: it printed no error";
    } else if (!shows_own_error) {
        report.failure = onset.quote;
    } else if (Place& place = report.failure->place;
               !place.rank && onset.ending == Ending::failed && onset.suspects.size() < 2) {
        place.rank = onset.rank;
        job.locate(place);
    }
    report.failure->place.gpu = gpu_of(*report.failure, report, job);
}

void add_ranks(const Onset& onset, const Ranks& ranks, Report& report) {
    const auto has_ended = [](const auto& rank) { return rank.second.ending < Ending::stopped; };
    if (ranks.size() < 2 || std::none_of(ranks.begin(), ranks.end(), has_ended)) return;
    report.ranks =
        fold_ranks(ranks, onset.rank && report.failure ? report.failure->place.rank : std::nullopt);
    if (!onset.stragglers) return;
    if (report.diagnoses.empty()) report.notes.push_back(onset.stragglers->reasoning);
    for (auto& diagnosis : report.diagnoses) {
        if (!diagnosis.failure) add_step(onset.stragglers->reasoning, diagnosis);
    }
}

}  // namespace

Report explain_job(const Evidence& evidence, const ExplainOptions& options) {
    const Job job(evidence);
    const Present present = present_of(job);
    Ranks ranks = ranks_of(job, present);
    const Onset onset = find_onset(job, present, ranks);
    if (!is_one_job(job)) {
        const bool is_large =
            job.symptoms.size() > kSymptomsWorthFolding || job.documents() > kFilesWorthFolding;
        Report report =
            is_large ? explain(without_repeats(job, evidence), options) : explain(evidence, options);
        const bool blames_a_node = !report.diagnoses.empty() &&
                                   report.diagnoses[0].action == Action::exclude_node &&
                                   report.diagnoses[0].confidence >= Confidence::likely;
        if (blames_a_node) job.locate(report.failure->place);
        if (blames_a_node || report.verdict == Verdict::none)
            report.decision = decide(report, onset, present, job, ranks);
        if (report.decision) report.decision->why.clear();
        return report;
    }
    std::vector<std::string> notes = onset.notes;
    Report report = explain(focus_on(onset, present, job, evidence, notes), options);
    if (report.verdict == Verdict::none && onset.quote) {
        // The failure that is shown says as much.
        std::erase_if(report.notes,
                      [](const auto& note) { return note.ends_with("does not concern the GPU"); });
    }
    place_failure(onset, present, job, report);
    add_ranks(onset, ranks, report);
    report.decision = decide(report, onset, present, job, ranks);
    report.notes.insert(report.notes.end(), notes.begin(), notes.end());
    report.notes.insert(report.notes.end(), present.notes.begin(), present.notes.end());
    return report;
}

}  // namespace cuwhy::reason
