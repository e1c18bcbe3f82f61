#include "kubectl/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "host/interruptions.hpp"
#include "host/writing.hpp"
#include "inspect/snapshot_json.hpp"
#include "util/host_list.hpp"
#include "util/shell.hpp"
#include "util/text.hpp"
#include "watch/temporary_folder.hpp"

namespace cuwhy::kubectl {
namespace {

using namespace std::chrono_literals;
using host::PostponedEnd;

Result<std::vector<kube::Node>> nodes_to_survey(const SurveyRequest& request, const Client& client) {
    auto listed = client.get({"nodes", "--selector=" + request.selector});
    if (!listed) return Error{"the nodes could not be read: " + listed.error().message};
    auto& nodes = listed->nodes;
    for (const auto& name : request.node_names) {
        if (std::ranges::count(nodes, name, &kube::Node::name) == 0)
            return Error{"--nodelist: the cluster has no node " + name};
    }
    std::erase_if(nodes, [&](const kube::Node& node) {
        return request.node_names.empty() ? request.selector.empty() && !node.has_gpus()
                                          : std::ranges::count(request.node_names, node.name) == 0;
    });
    if (!nodes.empty()) return std::move(nodes);
    return Error{
        request.selector.empty()
            ? "no node offers GPUs, or is labelled as having some; choose nodes with --selector or --nodelist"
            : "--selector: no node has these labels"};
}

void warn_of_withheld_gpus(const std::vector<kube::Node>& nodes, std::vector<std::string>& warnings) {
    std::map<std::string, std::vector<std::string>> hosts;
    for (const auto& node : nodes) {
        std::int64_t offered = 0;
        std::int64_t held = 0;
        for (const auto& [resource, amount] : node.allocatable)
            offered += kube::is_gpu_resource(resource) ? kube::count_of(amount) : 0;
        for (const auto& [resource, amount] : node.capacity)
            held += kube::is_gpu_resource(resource) ? kube::count_of(amount) : 0;
        if (node.is_down() || !node.has_gpus() || (offered > 0 && offered >= held)) continue;
        hosts[offered == 0 ? "offers no GPU" : fmt::format("offers only {} of {} GPUs", offered, held)]
            .push_back(node.name);
    }
    for (auto& [what, names] : hosts)
        warnings.push_back("on " + fold_hosts(std::move(names)) + ", the device plug-in " + what);
}

// Why it will not get any further; empty if it may.
std::string dead_end_of(const kube::Pod& pod) {
    if (pod.spec.containers.empty()) return {};
    const kube::Told& told = pod.told.reason.empty() ? pod.spec.containers.back().now.told : pod.told;
    if (contains(told.reason, "Image"))
        return "its image could not be pulled; docs/kubernetes.md tells how to build one for --image";
    return pod.phase == "Failed" || told.reason.ends_with("Error") ? told.text() : "";
}

void take_snapshot(const std::string& output, reason::Node& node) {
    const auto snapshot = inspect::read_snapshot(output);
    if (!snapshot) {
        const auto lines = words(output, "\n");
        node.status = "unreadable";
        node.problem = lines.empty()
                           ? "it answered with nothing"
                           : "its answer is no snapshot: " + std::string(lines.back().substr(0, 200));
        return;
    }
    node.warnings = snapshot->warnings;
    // These describe the survey's own pod.
    node.facts = snapshot->facts.where([](const Fact& fact) {
        return !fact.name.starts_with_any({"host.shm.", "host.memory.limit"}) &&
               !fact.is("driver.library=none");
    });
    if (node.facts.value("nvml.status") == "absent")
        node.problem =
            "the pod was not given the driver, so the GPUs were not read; try --runtime-class or "
            "--privileged";
}

class Survey {
public:
    Survey(const SurveyRequest& request, std::vector<const kube::Node*> targets, const Client& client)
        : request_(request),
          targets_(std::move(targets)),
          client_(client),
          label_(fmt::format("{}={}", kSurveyLabel, request.pod.token)) {}
    Survey(const Survey&) = delete;
    Survey& operator=(const Survey&) = delete;

    // A second Ctrl-C reaches kubectl too. And a pod whose creation was cut short may appear a moment later.
    // Without --force, since the kubelet should see its containers out.
    ~Survey() {
        if (!may_have_pods_) return;
        constexpr int kTries = 4;
        Result<std::string> deleted = Error{};
        for (int good = PostponedEnd::is_wanted() ? -1 : 0, tries = 0; good < 1 && tries < kTries; ++tries) {
            deleted = client_.with_time(time_for_all())
                          .ask({"delete", "pods", "--selector=" + label_, "--wait=false"});
            good += deleted ? 1 : 0;
        }
        if (!deleted)
            request_.warns("its pods could not be removed: " + deleted.error().message +
                           ". They end by themselves, and this removes them: " + removal());
    }

    std::string plan() const {
        const auto& space = client_.reach().space;
        std::vector<std::string> names;
        names.reserve(targets_.size());
        for (const auto* node : targets_) names.push_back(node->name);
        const auto& pod = request_.pod;
        return fmt::format(
            "cuwhy will create {} {}pod{} in {}, on {}, from the image {}{}. No GPU is asked for, and all is "
            "removed within {} s. "
            "If cuwhy is killed first: {}",
            names.size(), pod.is_privileged ? "privileged " : "", names.size() == 1 ? "" : "s",
            space.empty() ? "the current namespace" : "namespace " + space, fold_hosts(names), pod.image,
            pod.runtime_class.empty() ? "" : " with the runtime class " + pod.runtime_class, pod.seconds,
            removal());
    }

    Result<std::vector<reason::Node>> run() {
        const auto refusal = create();
        std::map<std::string, kube::Pod> pods;
        for (auto pause = 200ms; !PostponedEnd::is_wanted(); pause = std::min(pause * 2, 2000ms)) {
            auto listed = client_.get({"pods", "--selector=" + label_});
            if (!listed && pods.empty())
                return Error{"the survey's pods could not be read: " +
                             (refusal.empty() ? listed.error().message : refusal)};
            if (!listed) break;
            may_have_pods_ = !listed->pods.empty() || !is_answered_;
            if (listed->pods.empty() && pods.empty()) return Error{"no pod could be created: " + refusal};
            const auto ended = std::ranges::count_if(listed->pods, [](const kube::Pod& pod) {
                return pod.phase == "Succeeded" || !dead_end_of(pod).empty();
            });
            const bool is_over = ended == std::ssize(listed->pods);
            for (auto& pod : listed->pods) pods[pod.name] = std::move(pod);
            if (request_.on_steps) request_.on_steps("surveying nodes", ended, pods.size());
            if (is_over) break;
            std::this_thread::sleep_for(pause);
        }
        // The time is for the nodes to answer, and their answers still have to be fetched.
        const auto reader = client_.with_time(time_for_all());
        std::vector<reason::Node> nodes(targets_.size());
        for_each_step("reading snapshots", nodes.size(), request_.on_steps, [&](std::size_t index) {
            const auto pod = pods.find(request_.pod.name(index));
            nodes[index] = {
                targets_[index]->name, {}, "unreadable", "its pod could not be created: " + refusal};
            if (pod != pods.end() && !PostponedEnd::is_wanted())
                nodes[index] = answer_of(pod->second, reader);
        });
        return nodes;
    }

private:
    std::chrono::seconds time_for_all() const { return std::chrono::seconds(30 + std::ssize(targets_)); }

    std::string removal() const {
        const auto& space = client_.reach().space;
        return client_.as_command() + " delete pods " +
               (space.empty() ? "" : "-n " + shell_quote(space) + " ") + "-l " + label_;
    }

    // Returns why some were refused.
    std::string create() {
        const watch::TemporaryFolder folder;
        const auto path = folder.path() + "/pods.json";
        if (folder.path().empty()) return "no temporary folder could be made";
        if (const auto written = host::write_private(path, request_.pod.manifest(targets_), path + ".new");
            !written)
            return written.error().message;
        may_have_pods_ = true;
        const auto created = client_.ask({"create", "--validate=false", "--filename=" + path});
        // After a time-out, the server may still make them.
        is_answered_ = created || created.error().code == EACCES;
        return created ? ""
                       : replace_all(created.error().message, "error when creating \"" + path + "\": ", "");
    }

    reason::Node answer_of(const kube::Pod& pod, const Client& reader) const {
        reason::Node node{pod.spec.node};
        const bool has_run =
            !pod.spec.containers.empty() && pod.spec.containers.back().now.state == kube::Run::State::ended &&
            pod.spec.containers.back().now.told.reason != "StartError" && pod.told.reason.empty();
        if (has_run) {
            const auto output = reader.ask({"logs", pod.name, "--container=cuwhy"}, host::kReadLimit);
            if (output) take_snapshot(*output, node);
            if (!output)
                node = {node.host,
                        {},
                        "unreadable",
                        replace_all(output.error().message, " \"" + pod.name + "\"", "")};
        } else if (auto why = dead_end_of(pod); !why.empty() && pod.told.reason != "DeadlineExceeded") {
            node = {
                node.host, {}, pod.told.reason.starts_with("OutOf") ? "busy" : "unreadable", std::move(why)};
        } else {
            node.status = "silent";
            node.problem = fmt::format("its pod did not {} within {} s",
                                       pod.phase == "Running" ? "finish" : "start", request_.pod.seconds);
            const auto events =
                reader.get({"events", "--field-selector=type=Warning,involvedObject.name=" + pod.name})
                    .value_or({})
                    .events;
            if (!events.empty()) node.problem += ": " + events.front().told.message;
        }
        return node;
    }

    const SurveyRequest& request_;
    std::vector<const kube::Node*> targets_;
    const Client& client_;
    std::string label_;
    bool may_have_pods_ = false;
    bool is_answered_ = false;
};

}  // namespace

Result<std::vector<reason::Node>> survey_nodes(SurveyRequest request, const Client& client,
                                               std::vector<std::string>& warnings) {
    const auto listed = nodes_to_survey(request, client);
    if (!listed) return listed.error();
    warn_of_withheld_gpus(*listed, warnings);
    std::vector<reason::Node> nodes;
    std::vector<const kube::Node*> targets;
    for (const auto& node : *listed) {
        if (node.is_down()) nodes.push_back({node.name, {}, "down", "Kubernetes has it as not ready"});
        if (!node.is_down()) targets.push_back(&node);
    }
    if (targets.empty()) return nodes;
    auto& pod = request.pod;
    if (pod.runtime_class.empty() && client.get({"runtimeclasses.node.k8s.io/nvidia"}))
        pod.runtime_class = "nvidia";
    if (pod.runtime_class == "none") pod.runtime_class.clear();
    pod.token =
        fmt::format("{:08x}", static_cast<std::uint32_t>(std::hash<std::string>{}(host::unique_token())));
    const auto there = client.in_namespace(client.space());
    if (!request.allows(Survey(request, targets, there).plan())) return Error{"nothing was created"};
    const PostponedEnd postponed;
    const auto timed = there.with_time(std::chrono::seconds(pod.seconds));
    auto answers = Survey(request, targets, timed).run();
    if (!answers) return answers;
    std::ranges::move(*answers, std::back_inserter(nodes));
    return nodes;
}

}  // namespace cuwhy::kubectl
