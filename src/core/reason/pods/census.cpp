#include "reason/pods/census.hpp"

#include <algorithm>
#include <utility>

#include "reason/pods/kinship.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

// Follows owners upwards. A CronJob's Jobs have nothing to do with one another.
class Owners {
public:
    explicit Owners(const std::vector<kube::Workload>& workloads) {
        for (const auto& workload : workloads) by_label_[workload.label()] = &workload;
    }

    // The name of the job that it belongs to, and how many owners lie between them.
    std::pair<std::string, int> job_of(kube::Reference part, std::string_view labelled = {}) const {
        constexpr int kLongestChain = 8;
        int depth = 0;
        for (auto known = by_label_.find(part.label()); known != by_label_.end() && depth < kLongestChain;
             ++depth) {
            const kube::Workload& workload = *known->second;
            if (labelled.empty()) labelled = labelled_job(workload.labels);
            if (workload.owner.kind.empty() || workload.owner.kind == "CronJob") break;
            part = workload.owner;
            known = by_label_.find(part.label());
        }
        return {labelled.empty() ? part.name : std::string(labelled), depth};
    }

    bool knows(const std::string& name) const {
        return std::ranges::any_of(
            std::initializer_list<const char*>{"job/", "replicaset/", "statefulset/", "daemonset/"},
            [&](const char* kind) { return by_label_.contains(kind + name); });
    }

private:
    std::map<std::string, const kube::Workload*> by_label_;
};

bool has_ended_badly(const KnownPod& pod) {
    return pod.phase == "Failed" || pod.is_being_deleted ||
           (!pod.has_object() && (pod.index || pod.logs.empty()));
}

// What is gone came first, and what has not started comes last.
std::pair<int, std::int64_t> order_of(const KnownPod* pod) {
    if (pod->has_object()) return {has_ended_badly(*pod) ? 1 : 2, pod->created};
    if (!pod->events.empty())
        return {pod->last_event("Killing Preempted Evicted") != nullptr ? 0 : 1, pod->events.front()->time};
    constexpr Moment kOrigin{2000};
    for (const auto* log : pod->logs) {
        for (const auto& process : log->evidence.job.processes) {
            if (process.first_clock)
                return {1, static_cast<std::int64_t>(seconds_between(kOrigin, *process.first_clock))};
        }
    }
    return {1, 0};
}

std::int64_t end_of(const KnownPod& pod) {
    const auto* kill = pod.last_event("Killing Preempted Evicted");
    if (kill != nullptr && kill->time > 0) return kill->time - 1;
    std::int64_t end = pod.created + 1;
    for (const auto& container : pod.spec.containers) end = std::max(end, container.now.finished);
    return end;
}

// A controller replaces a pod that has ended with another of its family.
std::vector<Slot> slots_of(std::vector<const KnownPod*> pods) {
    std::ranges::stable_sort(pods, {}, order_of);
    std::vector<Slot> slots;
    std::map<std::string_view, std::deque<std::size_t>> vacant;
    for (const KnownPod* pod : pods) {
        auto& open = vacant[pod->family];
        const KnownPod* before = open.empty() ? nullptr : slots[open.front()].pods.back();
        const bool replaces =
            before != nullptr && (pod->index || pod->created == 0 || end_of(*before) <= pod->created);
        const auto slot = replaces ? open.front() : slots.size();
        if (replaces) open.pop_front();
        if (!replaces) slots.emplace_back();
        slots[slot].pods.push_back(pod);
        if (has_ended_badly(*pod)) open.push_back(slot);
    }
    std::ranges::stable_sort(slots, {}, [](const Slot& slot) {
        return std::tie(slot.pods.back()->index, slot.pods.back()->name);
    });
    return slots;
}

const KnownPod* incumbent_among(const std::vector<const KnownPod*>& pods, const PodJob& whole) {
    const auto* own = whole.workloads.empty() ? nullptr : whole.workloads.front();
    if (own == nullptr || own->kind != "Deployment" || own->templates.empty() || !own->templates[0].is_whole)
        return nullptr;
    std::vector<const KnownPod*> placed;
    for (const auto* pod : pods) {
        if (pod->is_being_deleted) return nullptr;
        if (pod->phase != "Failed" && pod->has_object() && !pod->spec.node.empty()) placed.push_back(pod);
    }
    const auto is_of_another_set = [&](const KnownPod* pod) {
        return pod->owner.name != placed[0]->owner.name;
    };
    if (placed.empty() || std::ssize(placed) < own->templates[0].replicas ||
        std::ranges::any_of(placed, is_of_another_set))
        return nullptr;
    return placed[0];
}

void add_jobs(PodJob whole, std::vector<const KnownPod*> pods, std::vector<PodJob>& jobs) {
    std::map<std::string_view, PodJob> groups;
    std::int64_t newest_ready = 0;
    for (const auto* pod : pods) newest_ready = std::max(newest_ready, pod->has("Ready") ? pod->created : 0);
    const auto* incumbent = incumbent_among(pods, whole);
    for (auto& slot : slots_of(std::move(pods))) {
        const auto group =
            kube::value_of(slot.pods.back()->labels, "leaderworkerset.sigs.k8s.io/group-index");
        if (is_replica(*slot.pods.back())) {
            // Kubernetes leaves failed pods lying for days.
            const bool is_superseded =
                slot.pods.back()->phase == "Failed" && slot.pods.back()->created < newest_ready;
            jobs.push_back(
                {{std::move(slot)}, whole.workloads, {}, /*is_a_replica=*/true, is_superseded, incumbent});
        } else {
            (group.empty() ? whole : groups[group]).slots.push_back(std::move(slot));
        }
    }
    for (auto& [name, group] : groups) jobs.push_back({std::move(group.slots), whole.workloads});
    if (!whole.slots.empty() || !whole.workloads.empty() || !whole.events.empty())
        jobs.push_back(std::move(whole));
}

// The Jobs of one CronJob are named after their minute.
void supersede_earlier_runs(std::vector<PodJob>& jobs) {
    const auto cron_job_of = [](const PodJob& job) {
        const auto* own = job.workloads.empty() ? nullptr : job.workloads.front();
        return own != nullptr && own->owner.kind == "CronJob" ? own->space + "/" + own->owner.name : "";
    };
    const auto turn_of = [](const PodJob& job) {
        return std::pair(job.workloads.front()->created, job.workloads.front()->name);
    };
    std::map<std::string, std::pair<std::int64_t, std::string>> last_complete;
    for (const auto& job : jobs) {
        if (const auto name = cron_job_of(job); !name.empty() && job.workloads.front()->has("Complete"))
            last_complete[name] = std::max(last_complete[name], turn_of(job));
    }
    for (auto& job : jobs) {
        const auto last = last_complete.find(cron_job_of(job));
        job.is_superseded |= last != last_complete.end() && job.workloads.front()->has("Failed") &&
                             turn_of(job) < last->second;
    }
}

}  // namespace

const kube::Event* last_among(const std::vector<const kube::Event*>& events, std::string_view reasons) {
    const auto wanted = words(reasons);
    const auto found = std::find_if(events.rbegin(), events.rend(), [&](const kube::Event* event) {
        return std::ranges::count(wanted, event->told.reason) > 0;
    });
    return found == events.rend() ? nullptr : *found;
}

Census::Census(kube::Objects objects) : cluster(std::move(objects)) {
    // The same node may have been given in two forms.
    std::ranges::stable_sort(cluster.nodes, {}, &kube::Node::name);
    const auto repeats = std::ranges::unique(cluster.nodes, {}, &kube::Node::name);
    cluster.nodes.erase(repeats.begin(), repeats.end());
    for (const auto& one : cluster.nodes) nodes_[one.name] = &one;
    std::ranges::stable_sort(cluster.events, {}, &kube::Event::time);
    gather_pods();
    form_jobs();
    supersede_earlier_runs(jobs);
}

const kube::Node* Census::node(std::string_view name) const {
    const auto found = nodes_.find(name);
    return found == nodes_.end() ? nullptr : found->second;
}

const kube::Unplaced& Census::unplaced(const KnownPod& pod, const std::string& message,
                                       const kube::Company& company) const {
    const bool has_twins = pod.owner.kind == "ReplicaSet" || pod.owner.kind == "StatefulSet";
    const auto [known, is_new] =
        unplaced_.try_emplace(join(std::vector{pod.space, has_twins ? pod.owner.label() : pod.name,
                                               std::to_string(company.pods), message},
                                   " "));
    if (is_new) known->second = kube::read_scheduler(message, pod.spec, cluster.nodes, company);
    return known->second;
}

KnownPod& Census::pod_named(const std::string& space, const std::string& name, const std::string& uid) {
    const auto agree = [](const std::string& a, const std::string& b) {
        return a.empty() || b.empty() || a == b;
    };
    for (auto [known, end] = pods_by_name_.equal_range(name); known != end; ++known) {
        if (agree(known->second->space, space) && agree(known->second->uid, uid)) return *known->second;
    }
    KnownPod& pod = pods_.emplace_back();
    std::tie(pod.space, pod.name, pod.uid) = std::tie(space, name, uid);
    pods_by_name_.emplace(name, &pod);
    return pod;
}

void Census::gather_pods() {
    static const Pattern assigned(R"(^Successfully assigned \S+ to (\S+))");
    for (auto& object : std::exchange(cluster.pods, {})) {
        KnownPod& pod = pod_named(object.space, object.name, object.uid);
        if (object.spec.is_whole || !pod.spec.is_whole) static_cast<kube::Pod&>(pod) = std::move(object);
    }
    for (const auto& event : cluster.events) {
        if (event.about.kind != "Pod") continue;
        KnownPod& pod = pod_named(event.space, event.about.name, event.about.uid);
        pod.events.push_back(&event);
        if (const auto match = pod.has_object() ? std::nullopt : assigned.search(event.told.message))
            pod.spec.node = (*match)[1];
    }
    for (const auto& log : cluster.logs) pod_named(log.space, log.pod, "").logs.push_back(&log);
    for (auto& pod : pods_) place_in_family(pod);
}

void Census::form_jobs() {
    const Owners owners(cluster.workloads);
    std::map<std::string, std::size_t> places;
    std::deque<std::pair<PodJob, std::vector<const KnownPod*>>> found;
    std::map<std::string, std::string> space_of_name;
    // Tables of events and prefixed logs do not tell the namespace.
    const auto job_named = [&](const std::string& space, const std::string& name) -> auto& {
        const auto& usual = space_of_name.try_emplace(name, space).first->second;
        const auto [place, is_new] = places.try_emplace(
            space.empty() || usual.empty() || space == usual ? name : space + "/" + name, found.size());
        return is_new ? found.emplace_back() : found[place->second];
    };
    const auto job_of = [&](const KnownPod& pod) {
        return owners.job_of(pod.owner.kind.empty() ? pod : pod.owner, labelled_job(pod.labels)).first;
    };
    std::map<std::string_view, const KnownPod*> by_family;
    for (auto& pod : pods_) {
        if (pod.has_object()) by_family[pod.family] = &pod;
    }
    for (auto& pod : pods_) {
        if (const auto kin = by_family.find(pod.family); !pod.has_object() && kin != by_family.end()) {
            std::tie(pod.owner, pod.labels, pod.role, pod.index) =
                std::tie(kin->second->owner, kin->second->labels, kin->second->role, kin->second->index);
        } else if (!pod.has_object() && !pod.name.empty()) {
            if (owners.knows(pod.family)) pod.index.reset();
            pod.owner = {is_replica(pod) ? "ReplicaSet" : "Job",
                         owners.knows(pod.family) ? pod.family : job_in_name(pod)};
        }
        job_named(pod.space, pod.name.empty() ? pod.uid : job_of(pod)).second.push_back(&pod);
    }
    std::vector<const kube::Workload*> workloads;
    workloads.reserve(cluster.workloads.size());
    for (const auto& workload : cluster.workloads) workloads.push_back(&workload);
    std::ranges::stable_sort(workloads, {},
                             [&](const kube::Workload* one) { return owners.job_of(*one).second; });
    for (const auto* workload : workloads)
        job_named(workload->space, owners.job_of(*workload).first).first.workloads.push_back(workload);
    for (const auto& event : cluster.events) {
        if (event.about.kind != "Pod" && event.about.kind != "Node")
            job_named(event.space, owners.job_of(event.about).first).first.events.push_back(&event);
    }
    for (auto& [whole, pods] : found) add_jobs(std::move(whole), std::move(pods), jobs);
}

}  // namespace cuwhy::reason
