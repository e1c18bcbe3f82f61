#include "reason/pods/pods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "names/cues.hpp"
#include "names/signatures.hpp"
#include "reason/examine.hpp"
#include "reason/pods/job_story.hpp"
#include "reason/pods/private_values.hpp"
#include "reason/timeline/timeline.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostPodNotes = 2;

// A message that was pasted alone can still be held against the nodes.
void adopt_schedulers_message(Evidence& rest, kube::Objects& objects) {
    if (objects.nodes.empty() || !objects.pods.empty()) return;
    std::erase_if(rest.symptoms, [&](const Symptom& symptom) {
        if (symptom.signature != "kubernetes-no-gpu-to-schedule" || symptom.place.post > 0) return false;
        objects.events.push_back({{"Pod"}, "", {"FailedScheduling", symptom.text, symptom.place}});
        return true;
    });
}

struct JobOutcome {
    JobOutcome(const PodJob& job, const Census& census, const PrivateValues& values, bool gpus_matter)
        : story(job, choose_lives(job, census), census, gpus_matter) {
        values.hide_in(story.evidence);
        const Evidence& own = story.evidence;
        if (own.symptoms.empty() && own.last_errors.empty() && own.job.exits.empty() && own.job.stops.empty())
            return;
        const Timeline timeline(own);
        has_gpu_failure = !timeline.failures.empty();
        failure = timeline.first_failure(has_gpu_failure ? &timeline.failures.front() : nullptr);
    }

    // What a node's other pods complain of in their logs comes after a GPU job that is well.
    auto claim() const {
        const bool has_crashed = failure && std::ranges::none_of(story.chosen.lives, &Life::has_not_started);
        return std::tuple(has_gpu_failure, failure && story.concerns_gpus, failure && story.is_troubled(),
                          story.concerns_gpus, failure.has_value(), has_crashed, !story.job.slots.empty());
    }

    JobStory story;
    std::optional<Quote> failure;
    bool has_gpu_failure = false;
};

std::string cited(const Quote& failure) {
    return failure.place.pod.empty() ? failure.text : cite(failure.place, failure.text);
}

void note_other_jobs(const std::deque<JobOutcome>& outcomes, const JobOutcome& best,
                     std::vector<std::string>& notes) {
    std::size_t others = 0;
    for (const auto& other : outcomes) {
        if (&other != &best && other.failure && ++others <= kMostPodNotes)
            notes.push_back("there is also " + cited(*other.failure));
    }
    if (others > kMostPodNotes)
        notes.push_back(fmt::format("{} more pods or jobs are in trouble", others - kMostPodNotes));
}

void note_recoveries(const std::deque<JobOutcome>& outcomes, const Census& census,
                     const PrivateValues& values, std::vector<std::string>& notes) {
    std::size_t count = 0;
    for (const auto& outcome : outcomes) {
        for (const auto& life : outcome.story.chosen.recovered) {
            if (++count > kMostPodNotes) continue;
            JobStory earlier(outcome.story.job, {{life}}, census, outcome.story.concerns_gpus);
            values.hide_in(earlier.evidence);
            const Inquiry inquiry = examine(earlier.evidence);
            const auto cause =
                inquiry.suspects.empty() ? "" : " (" + inquiry.suspects.front().account.cause.str() + ")";
            if (inquiry.record.failure)
                notes.push_back("an earlier try failed" + cause + " at " + cited(*inquiry.record.failure));
        }
    }
    if (count > kMostPodNotes)
        notes.push_back(
            fmt::format("{} more pods failed before, and have got over it", count - kMostPodNotes));
}

std::string name_pods(const std::vector<const KnownPod*>& pods) {
    return pods.size() == 1 ? "pod " + pods[0]->name
                            : fmt::format("pod {} and {} more", pods[0]->name, pods.size() - 1);
}

void note_unready_pods(const JobStory& story, std::vector<std::string>& notes) {
    std::vector<const KnownPod*> unready;
    for (const auto& life : story.chosen.lives) {
        const KnownPod& pod = *life.pod;
        if (life.end == Life::End::none && pod.condition("Ready") != nullptr && !pod.has("Ready") &&
            !pod.is_being_deleted)
            unready.push_back(&pod);
    }
    if (unready.empty()) return;
    const bool is_probed = unready[0]->last_event("Unhealthy") != nullptr;
    notes.push_back("not ready yet: " + name_pods(unready) + (is_probed ? ", whose probe fails" : ""));
}

void note_what_is_missing(const JobStory& story, const Census& census, Record& record) {
    if (!story.chosen.restarted.empty())
        record.notes.push_back(name_pods(story.chosen.restarted) +
                               " started again since, and may fail again");
    const auto has_pods = [](const PodJob& job) { return !job.slots.empty(); };
    if (const auto& workloads = story.job.workloads; census.cluster.now == 0 && !workloads.empty() &&
                                                     workloads[0]->is_applied && !record.failure &&
                                                     std::ranges::none_of(census.jobs, has_pods))
        record.notes.push_back("its pods are not among the input; `cuwhy explain --kubernetes " +
                               workloads[0]->label() + "` reads them");
    if (!record.failure) return note_unready_pods(story, record.notes);
    std::vector<const KnownPod*> gone;
    for (const auto& life : story.chosen.lives) {
        const KnownPod& pod = *life.pod;
        if (!pod.has_object() && census.cluster.now > 0) gone.push_back(&pod);
        if (pod.name == record.failure->place.pod && life.end == Life::End::failed && life.logs.empty() &&
            record.gives_no_reason && census.cluster.now == 0)
            record.notes.push_back(fmt::format(
                "its log is not among the input; `cuwhy explain --kubernetes pod/{}` reads it too",
                pod.name));
    }
    if (!gone.empty())
        record.warnings.push_back("no log is left of " + name_pods(gone) + ", which Kubernetes has deleted");
}

}  // namespace

Inquiry examine_pods(const Evidence& evidence, const std::vector<CauseId>& tried) {
    Evidence all = evidence;
    kube::Objects objects;
    for (const auto& part : std::exchange(all.kubernetes, {})) objects.merge(*part);
    const bool has_objects = objects.has_objects();
    adopt_schedulers_message(all, objects);
    const PrivateValues values(objects);
    const Census census(std::move(objects));
    const auto mentions_gpus = [](const Cue& cue) { return cue.name == "mentions-gpu"; };
    const bool gpus_matter =
        census.cluster.now > 0 || (census.jobs.size() == 1 && std::ranges::any_of(all.cues, mentions_gpus));

    std::deque<JobOutcome> outcomes;
    for (const auto& job : census.jobs) outcomes.emplace_back(job, census, values, gpus_matter);
    const auto best = std::ranges::max_element(outcomes, {}, &JobOutcome::claim);
    all.facts.add({"platform", "kubernetes", has_objects ? Origin::measured : Origin::printed});
    if (best != outcomes.end()) {
        all.merge(std::move(best->story.evidence));
        // Beside several pods that are well, a log could be any one's.
        if (best->failure || best->story.is_troubled() || census.cluster.now > 0 || outcomes.size() == 1)
            best->story.add_facts(best->failure, all);
    }
    values.hide_in(all);
    Inquiry inquiry = examine(all, tried);
    inquiry.record.withholds_text = has_objects;
    if (best == outcomes.end()) return inquiry;
    const auto is_placed = [](const Life& life) { return !life.pod->spec.node.empty(); };
    if (std::ranges::any_of(best->story.chosen.lives, is_placed))
        inquiry.kubectl = census.cluster.kubectl.empty() ? "kubectl" : census.cluster.kubectl;
    note_what_is_missing(best->story, census, inquiry.record);
    note_other_jobs(outcomes, *best, inquiry.record.notes);
    note_recoveries(outcomes, census, values, inquiry.record.notes);
    return inquiry;
}

}  // namespace cuwhy::reason
