#include "kubectl/owned.hpp"

#include <algorithm>
#include <cerrno>
#include <set>
#include <utility>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::kubectl {
namespace {

constexpr int kLongestChain = 4;

// As kubectl takes it. Kinds of the core group, which Secrets are, are never looked up.
std::string type_of(const kube::Reference& object) {
    static const Pattern plain(R"(^[a-z][a-z0-9]*\.[a-z0-9.-]+$)");
    const auto type = lower(object.kind) + "." + object.group;
    return plain.found_in(type) && !type.starts_with("secret") ? type : "";
}

Result<Done> check_target(const std::string& target) {
    static const Pattern form(R"(^([A-Za-z][A-Za-z0-9]*)[A-Za-z0-9.-]*/[a-z0-9][a-z0-9.-]*$)");
    const auto match = form.search(target);
    if (!match)
        return Error{"--kubernetes: give KIND/NAME, as in job/train or pod/train-0, and not '" + target +
                     "'"};
    if (const auto kind = lower((*match)[1]); kind == "secret" || kind == "secrets")
        return Error{"--kubernetes: cuwhy reads no Secret"};
    return Done{};
}

std::set<std::string_view> names_in(const std::vector<const kube::Event*>& events) {
    std::set<std::string_view> names;
    for (const auto* event : events) {
        for (const auto word : words(event->told.message, " /:,;\"")) names.insert(word);
    }
    return names;
}

class Search {
public:
    Search(const Client& client, std::vector<std::string>& warnings) : client_(client), warnings_(warnings) {}

    Result<kube::Objects> run(const std::string& target) {
        auto root = client_.get({target});
        if (!root && (root.error().code != ENOENT ||
                      !contains(" po pod pods ", " " + lower(target.substr(0, target.find('/'))) + " ")))
            return Error{target + ": " + root.error().message + (root.error().code == ENOENT ? where() : "")};
        if (!root) return only_events_of(std::string(base_name(target)), root.error());
        found_ = std::move(*root);
        if (found_.pods.empty() && found_.workloads.empty())
            return Error{target + " is no pod, and owns none"};
        if (!found_.pods.empty()) {
            add_owners_of_pod();
        } else {
            add_descendants();
        }
        add_nodes();
        return std::move(found_);
    }

private:
    std::string where() const {
        const auto space = client_.space();
        return " in namespace " + (space.empty() ? "default" : space) + " (-n names another)";
    }

    kube::Objects get_or_warn(std::vector<std::string> what, std::string_view lost) const {
        auto objects = client_.get(std::move(what));
        if (!objects)
            warnings_.push_back(std::string(lost) + " could not be read: " + objects.error().message);
        return objects ? std::move(*objects) : kube::Objects{};
    }

    std::vector<kube::Event> events_of_pod(const std::string& name) const {
        return get_or_warn({"events", "--field-selector=involvedObject.kind=Pod,involvedObject.name=" + name},
                           "the events")
            .events;
    }

    Result<kube::Objects> only_events_of(const std::string& pod, const Error& absence) const {
        kube::Objects objects{.events = events_of_pod(pod)};
        if (objects.events.empty())
            return Error{"pod/" + pod + ": " + absence.message + where() + ", and no event tells of it"};
        warnings_.push_back("pod " + pod + " is gone, and only its events are left");
        return objects;
    }

    // Only for the manifest to change: how the rest of the job fares was not asked.
    void add_owners_of_pod() {
        const auto& pod = found_.pods.front();
        found_.events = events_of_pod(pod.name);
        std::erase_if(found_.events, [&](const kube::Event& event) { return event.about.uid != pod.uid; });
        kube::Reference owner = pod.owner;
        for (int step = 0; step < kLongestChain && !type_of(owner).empty(); ++step) {
            auto workloads = client_.get({type_of(owner) + "/" + owner.name}).value_or({}).workloads;
            if (workloads.empty()) break;
            owner = workloads.front().owner;
            workloads.front().conditions.clear();
            found_.workloads.push_back(std::move(workloads.front()));
        }
    }

    void add_descendants() {
        const kube::Workload root = found_.workloads.front();
        std::vector<std::string> selector;
        for (const auto& [key, value] : root.selector) selector.push_back(key + "=" + value);
        const bool is_built_in = root.group == "apps" || root.group == "batch";
        found_.pods =
            get_or_warn({"pods", "--selector=" + (is_built_in ? join(selector, ",") : "")}, "the pods").pods;
        auto events = get_or_warn({"events"}, "the events").events;
        std::set<std::string> types;
        // What has no pod yet shows only in events.
        for (const auto& event : events) {
            if (event.about.name.starts_with(root.name) && event.about.uid != root.uid &&
                (selector.empty() || event.about.kind == "ReplicaSet"))
                types.insert(type_of(event.about));
        }
        if (root.labels.contains("kueue.x-k8s.io/queue-name")) types.insert("workload.kueue.x-k8s.io");
        add_middlemen(root, std::move(types));
        std::set<std::string> existing;
        for (const auto& pod : found_.pods) existing.insert(pod.uid);
        const auto owned = uids_under(root);
        std::erase_if(found_.pods, [&](const kube::Pod& pod) { return !owned.contains(pod.uid); });
        std::erase_if(found_.workloads, [&](const kube::Workload& one) { return !owned.contains(one.uid); });
        add_events(events, owned, existing, root.created);
    }

    // Between a Deployment and its pods stand ReplicaSets; other kinds have others.
    void add_middlemen(const kube::Workload& root, std::set<std::string> types) {
        std::set<std::string> asked{""};
        std::set<std::string> known{root.uid};
        for (int step = 0; step < kLongestChain; ++step) {
            for (const auto& pod : found_.pods)
                types.insert(known.contains(pod.owner.uid) ? "" : type_of(pod.owner));
            for (const auto& one : found_.workloads)
                types.insert(one.uid == root.uid || known.contains(one.owner.uid) ? "" : type_of(one.owner));
            for (const auto& type : std::exchange(types, {})) {
                if (!asked.insert(type).second) continue;
                auto listed = client_.get({type});
                if (!listed) adopt_by_name(root, type, listed.error());
                for (auto& one : listed ? std::move(listed->workloads) : std::vector<kube::Workload>{}) {
                    if (known.insert(one.uid).second) found_.workloads.push_back(std::move(one));
                }
            }
        }
    }

    void adopt_by_name(const kube::Workload& root, const std::string& type, const Error& why) {
        std::set<std::string> adopted;
        for (const auto& pod : found_.pods) {
            if (type_of(pod.owner) == type && pod.owner.name.starts_with(root.name + "-") &&
                adopted.insert(pod.owner.uid).second)
                found_.workloads.push_back({{pod.owner, pod.space, root}});
        }
        if (!adopted.empty()) warnings_.push_back("the pods were found only by their names: " + why.message);
    }

    std::set<std::string> uids_under(const kube::Workload& root) const {
        std::multimap<std::string_view, const std::string*> children;
        for (const auto& pod : found_.pods) children.emplace(pod.owner.uid, &pod.uid);
        for (const auto& one : found_.workloads) children.emplace(one.owner.uid, &one.uid);
        std::set<std::string> owned{root.uid};
        for (std::vector<const std::string*> ahead{&root.uid}; !ahead.empty();) {
            auto [child, end] = children.equal_range(*ahead.back());
            for (ahead.pop_back(); child != end; ++child) {
                if (owned.insert(*child->second).second) ahead.push_back(child->second);
            }
        }
        return owned;
    }

    // A pod that is gone is known by its owner's events, which name it unless there were many.
    void add_events(const std::vector<kube::Event>& events, const std::set<std::string>& owned,
                    const std::set<std::string>& existing, std::int64_t since) {
        static const Pattern of_a_pod(R"(^(.+?)(?:-(?:master|worker))?(?:-\d+)?(?:-[a-z0-9]{5})?$)");
        std::vector<const kube::Event*> ours;
        std::vector<const kube::Event*> others;
        for (const auto& event : events) {
            if (event.about.kind != "Pod" && event.told.reason.starts_with("Successful"))
                (owned.contains(event.about.uid) ? ours : others).push_back(&event);
        }
        const auto our_names = names_in(ours);
        const auto other_names = names_in(others);
        std::set<std::string_view> owners;
        for (const auto& one : found_.workloads) owners.insert(one.name);
        const auto is_of_a_lost_pod = [&](const kube::Event& event) {
            const auto& name = event.about.name;
            if (event.about.kind != "Pod" || existing.contains(event.about.uid) || event.time < since)
                return false;
            const auto match = of_a_pod.search(name);
            return our_names.contains(name) || (match && (*match)[1] != name &&
                                                owners.contains((*match)[1]) && !other_names.contains(name));
        };
        for (const auto& event : events) {
            if (owned.contains(event.about.uid) || is_of_a_lost_pod(event)) found_.events.push_back(event);
        }
    }

    // All nodes take long to list in a large cluster.
    void add_nodes() {
        constexpr std::size_t kMostByName = 8;
        std::set<std::string> names;
        for (const auto& pod : found_.pods) names.insert(pod.spec.node);
        std::vector<std::string> what{"nodes", "--ignore-not-found"};
        if (!names.contains("") && names.size() <= kMostByName)
            what.insert(what.end(), names.begin(), names.end());
        const auto nodes = names.empty() ? kube::Objects{} : client_.get(std::move(what));
        if (nodes) found_.nodes = nodes->nodes;
        if (!nodes) warnings_.push_back("the nodes could not be read: " + nodes.error().message);
        if (const auto classes = client_.get({"runtimeclasses.node.k8s.io"}))
            found_.runtime_classes = classes->runtime_classes.value_or(std::vector<std::string>{});
    }

    const Client& client_;
    std::vector<std::string>& warnings_;
    kube::Objects found_;
};

}  // namespace

Result<kube::Objects> get_owned(const std::string& target, const Client& client,
                                std::vector<std::string>& warnings) {
    if (const auto usable = check_target(target); !usable) return usable.error();
    return Search(client, warnings).run(target);
}

}  // namespace cuwhy::kubectl
