#pragma once

#include <deque>

#include "kube/refusals.hpp"

namespace cuwhy::reason {

// The last with one of these reasons, which spaces part; null if there is none.
const kube::Event* last_among(const std::vector<const kube::Event*>& events, std::string_view reasons);

// All that is known of one pod. Its object may be gone, or not among the input.
struct KnownPod : kube::Pod {
    std::vector<const kube::Event*> events;  // oldest first
    std::vector<const kube::PodLog*> logs;
    std::string family;  // its name, less the random ending
    std::string role;    // master, worker, or a group's name
    std::optional<int> index;

    bool has_object() const { return !phase.empty(); }
    const kube::Event* last_event(std::string_view reasons) const { return last_among(events, reasons); }
};

// One place in a job, and the pods that held it in turn.
struct Slot {
    std::vector<const KnownPod*> pods;
};

// Pods that work together. Each replica of a server is a job of its own, and so is the server without them.
struct PodJob {
    std::vector<Slot> slots;
    std::vector<const kube::Workload*> workloads;  // the user's own first
    std::vector<const kube::Event*> events;        // of the workloads, oldest first
    bool is_a_replica = false;
    bool is_superseded = false;  // a later replica is ready, or a later Job of its CronJob is complete
    const KnownPod* incumbent = nullptr;  // a Deployment's replica, while none has made way for a new one
};

// Sorts the objects, events and logs of all inputs into pods, and the pods into jobs.
class Census {
public:
    explicit Census(kube::Objects objects);
    Census(const Census&) = delete;
    Census& operator=(const Census&) = delete;

    const kube::Node* node(std::string_view name) const;
    // The scheduler's message, held against the nodes.
    const kube::Unplaced& unplaced(const KnownPod& pod, const std::string& message,
                                   const kube::Company& company) const;

    kube::Objects cluster;
    std::vector<PodJob> jobs;

private:
    KnownPod& pod_named(const std::string& space, const std::string& name, const std::string& uid);
    void gather_pods();
    void form_jobs();

    std::deque<KnownPod> pods_;
    std::multimap<std::string, KnownPod*> pods_by_name_;
    std::map<std::string_view, const kube::Node*> nodes_;
    mutable std::map<std::string, kube::Unplaced> unplaced_;  // a server's replicas share one answer
};

}  // namespace cuwhy::reason
