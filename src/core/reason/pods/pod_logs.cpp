#include "reason/pods/pod_logs.hpp"

#include <algorithm>

#include "knowledge/rules.hpp"
#include "read/log_reader.hpp"
#include "reason/pods/records.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using Part = kube::PodLog::Part;

bool went_on_in(const kube::PodLog& later) {
    constexpr std::uint64_t kLinesOfADeath = 200;
    return std::ranges::any_of(later.evidence.job.processes, [](const Process& one) {
        return one.last_progress_line > 0 || one.place.line > kLinesOfADeath;
    });
}

// A proxy or a collector beside the job logs errors all day, and so does a server that stays up.
void drop_harmless_errors(Evidence& evidence, const Life& life, const kube::PodLog& log) {
    const auto& containers = life.pod->spec.containers;
    const auto own = std::ranges::find(containers, log.container, &kube::Container::name);
    if (own == containers.end() || &*own == life.container) return;
    // With `python train.py | tee log`, a container that failed ends well.
    const bool is_main = &*own == life.pod->spec.main_container() && !own->has_probe;
    std::erase_if(evidence.symptoms, [&](const Symptom& symptom) {
        return own->has_done_its_part() ||
               (symptom.signature.empty() && !(is_main && symptom.form == Symptom::Form::raised));
    });
    evidence.last_errors.clear();
}

}  // namespace

PodLogs::PodLogs(const std::vector<Life>& lives) {
    for (const auto& life : lives) {
        some_have_gpus_ |= life.pod->spec.gpus().count > 0;
        for (const auto* name : {&life.pod->family, &life.pod->name, &life.pod->address}) {
            // On the node's own network, or without an index, several share one.
            const auto [known, is_new] = by_host_.try_emplace(*name, life.pod);
            if (known->second != life.pod) known->second = nullptr;
        }
    }
    by_host_.erase("");
}

// A log's hosts are pods, and a launcher's log tells of ranks in others.
void PodLogs::stamp(Place& place, const Life& life, const std::string& container) const {
    place.stream = stream_;
    if (life.pod == nullptr) return;
    const auto named = by_host_.find(short_host(place.host));
    const KnownPod& pod = named != by_host_.end() && named->second != nullptr ? *named->second : *life.pod;
    const bool is_elsewhere = named == by_host_.end() && some_have_gpus_ && pod.spec.gpus().count == 0;
    if (is_elsewhere || !pod.spec.node.empty() || named != by_host_.end())
        place.host = is_elsewhere ? "" : pod.spec.node;
    place.pod = pod.name;
    if (&pod == life.pod) place.container = container;
    if (!place.rank) place.rank = life.rank;
}

void PodLogs::stamp(Evidence& evidence, const Life& life, const std::string& container, int restarts) {
    ++stream_;
    // These were guessed from the name of its file.
    std::erase_if(evidence.job.processes, [](const Process& process) { return process.place.line == 0; });
    each_record(evidence, [&](Place& place, std::string* /*text*/) {
        stamp(place, life, container);
        place.attempt += restarts;
    });
    // What one rank prints of the software and the GPUs holds for the others too.
    for (auto& cue : evidence.cues) cue.place.host.clear();
    Facts facts;
    for (Fact fact : evidence.facts) {
        const auto rank = fact.place.rank;
        stamp(fact.place, life, container);
        fact.place.rank = rank;
        fact.place.host.clear();
        facts.add(std::move(fact));
    }
    evidence.facts = std::move(facts);
}

Evidence PodLogs::evidence_of(const Life& life) {
    Evidence all;
    for (auto log = life.logs.begin(); log != life.logs.end(); ++log) {
        Evidence evidence = (*log)->evidence;
        const auto continues_it = [&](const kube::PodLog* other) {
            const bool is_later = other->part == Part::latest ||
                                  (other->part == Part::rotated &&
                                   std::find(log + 1, life.logs.end(), other) != life.logs.end());
            return other->container == (*log)->container && is_later && went_on_in(*other);
        };
        if ((*log)->part == Part::rotated && std::ranges::any_of(life.logs, continues_it)) {
            for (auto& symptom : evidence.symptoms)
                symptom.progress_after += progress_while_dying(evidence.job.processes.size());
            evidence.last_errors.clear();
            evidence.job = {};
        }
        drop_harmless_errors(evidence, life, **log);
        stamp(evidence, life, (*log)->container, (*log)->run.value_or(0));
        all.merge(std::move(evidence));
    }
    return all;
}

Evidence PodLogs::evidence_in(const kube::Told& told, const Life& life) {
    if (told.message.empty()) return {};
    Evidence evidence = read::read_pod_text(told.message, told.place.source).value_or({});
    evidence.warnings.clear();
    evidence.job.processes.clear();
    // Kubernetes writes sentences, but they are no person's complaint.
    std::erase_if(evidence.symptoms, [](const Symptom& symptom) {
        const auto* signature = knowledge::find_signature(symptom.signature);
        return signature != nullptr && signature->in_prose;
    });
    const auto move_there = [&](Place& place) {
        std::tie(place.member, place.cell, place.line) =
            std::tie(told.place.member, told.place.cell, told.place.line);
    };
    each_record(evidence, [&](Place& place, std::string* /*text*/) { move_there(place); });
    for (auto& symptom : evidence.symptoms) symptom.last_line = told.place.line;
    std::vector<Fact> facts(evidence.facts.begin(), evidence.facts.end());
    for (auto& fact : facts) move_there(fact.place);
    evidence.facts = Facts(std::move(facts));
    stamp(evidence, life, life.container != nullptr ? life.container->name : "", 0);
    return evidence;
}

Quote PodLogs::quote_of(const Life& life, std::string_view text) {
    constexpr std::size_t kLongest = 1024;
    Quote quote{life.is_troubled() || life.end == Life::End::stopped || life.pod == nullptr
                    ? life.told.place
                    : life.pod->place};
    ++stream_;
    stamp(quote.place, life, life.container != nullptr ? life.container->name : "");
    if (life.pod != nullptr && !life.pod->spec.node.empty()) quote.place.host = life.pod->spec.node;
    quote.text = replace_all(text, "\n", " ").substr(0, kLongest);
    return quote;
}

}  // namespace cuwhy::reason
