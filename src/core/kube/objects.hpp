#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/evidence.hpp"

// Kubernetes's objects, as far as they tell why a job failed. What a source does not show is empty or zero.
// Times are seconds since 1970.
namespace cuwhy::kube {

using Labels = std::map<std::string, std::string, std::less<>>;

// Empty if there is none.
std::string_view value_of(const Labels& labels, std::string_view key);

// Kubernetes's word for what happened, and its sentence.
struct Told {
    std::string reason;
    std::string message;
    Place place;

    // "Evicted: The node was low on resource: memory."
    std::string text() const;
};

struct Condition {
    std::string type;
    bool holds = false;
    Told told;
};

// One life of a container.
struct Run {
    enum class State { none, waiting, running, ended };

    State state = State::none;
    Told told;
    int status = 0;
    std::int64_t started = 0;
    std::int64_t finished = 0;

    bool failed() const { return state == State::ended && (status != 0 || told.reason == "OOMKilled"); }
};

struct GpuRequest {
    std::string resource;
    std::int64_t count = 0;
};

struct Container {
    std::string name;
    Place place;
    bool is_init = false;
    bool is_sidecar = false;  // listed among the init containers, but running beside the others
    bool is_privileged = false;
    bool has_probe = false;  // of readiness or liveness, as a server has
    std::string image;
    std::string command;  // with its arguments; like the variables, never to be shown
    Labels variables;
    Labels limits;
    Labels requests;
    Place resources_place;
    std::string shm_volume;

    Run now;
    Run last;
    int restarts = 0;
    bool is_ready = false;

    bool has_done_its_part() const {
        return is_init && !is_sidecar && now.state == Run::State::ended && !now.failed();
    }
    GpuRequest gpus() const;
    std::int64_t asks_for(std::string_view resource) const;
    // As in the name of its file under /var/log/pods.
    int number_of(const Run& run) const;
};

struct Taint {
    std::string key;
    std::string value;
    std::string effect;
};

struct Toleration : Taint {
    bool any_value = false;
    std::string seconds;
};

// One expression of a node affinity.
struct LabelTest {
    std::string key;
    std::string test;  // In, NotIn, Exists, ...
    std::vector<std::string> values;
};

struct PodSpec {
    std::vector<Container> containers;  // the init containers first
    std::string node;
    std::string runtime_class;
    bool shares_host_memory = false;
    bool has_claims = false;  // of dynamic resource allocation, by which GPUs come too
    bool has_subdomain = false;
    bool is_whole = false;  // `describe` leaves out the affinity and hostIPC
    Labels node_selector;
    std::vector<std::vector<LabelTest>> affinity;  // one of these must hold in full
    std::vector<Toleration> tolerations;
    Labels volumes;  // each with its size limit, if it is an emptyDir and has one

    // Within a workload.
    std::string path;  // "spec.workerGroupSpecs[groupName=gpu].template.spec"
    std::int64_t replicas = 1;
    Place selector_place;
    Place runtime_class_place;

    GpuRequest gpus() const;
    // The one that does the work: it asks for GPUs, or is the first. Null if there is none.
    const Container* main_container() const;
    // By a request under any name, or in another way.
    bool may_give_gpus_to(const Container& container) const;
    // It is set up to find other pods, as the ranks of one job are.
    bool seeks_peers() const;
};

struct Reference {
    std::string kind;
    std::string name;
    std::string uid;
    std::string group;  // of the API

    // "job/train"
    std::string label() const;
};

struct Object : Reference {
    std::string space;  // the namespace
    Reference owner;
    Labels labels;
    std::int64_t created = 0;
    Place place;
    std::vector<Condition> conditions;

    const Condition* condition(std::string_view type) const;
    bool has(std::string_view condition_type) const;
};

struct Pod : Object {
    PodSpec spec;
    std::string phase;  // empty if only events or logs tell of the pod
    Told told;
    std::string address;
    bool is_being_deleted = false;
};

// Whatever else may own pods, or would once it is applied.
struct Workload : Object {
    std::vector<PodSpec> templates;
    Labels selector;
    bool is_applied = false;
    Told told;
};

struct Event {
    Reference about;
    std::string space;
    Told told;
    bool is_warning = false;
    std::int64_t time = 0;  // of its last occurrence; a table gives only its age, which is negative here
};

struct Node : Object {
    Labels capacity;
    Labels allocatable;
    std::vector<Taint> taints;
    bool is_in_a_cloud = false;

    std::int64_t offers(std::string_view resource) const;
    bool is_down() const;
    // By its labels or its capacity, whether or not a device plug-in offers them.
    bool has_gpus() const;
};

struct Quota : Object {
    Labels hard;
    Labels used;
    bool is_scoped = false;  // it counts only some pods
};

struct PodLog {
    enum class Part { latest, rotated, stacks };

    std::string space;
    std::string pod;
    std::string container;
    std::optional<int> run;  // how many restarts came before it
    Part part = Part::latest;
    Evidence evidence;
};

struct Objects {
    std::vector<Pod> pods;
    std::vector<Workload> workloads;
    std::vector<Event> events;
    std::vector<Node> nodes;
    std::vector<Quota> quotas;
    std::optional<std::vector<std::string>> runtime_classes;  // absent if they are not known
    std::vector<PodLog> logs;
    std::vector<std::pair<std::string, std::string>> loose_variables;  // of objects that could not be read
    bool is_outdated = false;  // the text that holds them shows progress further down

    // If they were asked for just now.
    std::int64_t now = 0;
    std::string kubectl;  // with the options that reach this cluster

    void merge(Objects other);
    bool has_objects() const;
};

// By a node's provider id. There an autoscaler may add nodes of other kinds.
bool is_a_clouds(std::string_view provider);
// nvidia.com/gpu, its shares and slices, and AMD's.
bool is_gpu_resource(std::string_view name);
// "2Gi", "500m" or "1e3"; nothing if it is no quantity.
std::optional<double> amount_of(std::string_view quantity);
std::int64_t count_of(std::string_view quantity);

}  // namespace cuwhy::kube
