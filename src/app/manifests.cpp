#include "app/manifests.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "formats/documents.hpp"
#include "formats/text/wide_text.hpp"
#include "inputs/inputs.hpp"
#include "kube/api.hpp"
#include "kube/foresee.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

constexpr std::chrono::seconds kTimeForCluster{20};

Result<std::string> text_of_file(const std::string& path, const host::Host& host) {
    const auto bytes = host.read_whole(path);
    if (!bytes) return bytes.error();
    return formats::as_utf8(*bytes);
}

// Empty unless the file is named as YAML or JSON, and has objects.
std::string text_of_objects(const std::string& path, const host::Host& host) {
    static const Pattern ending(R"(\.(?:ya?ml|json)$)", Pattern::Case::any);
    static const Pattern version(R"re((?m)^apiVersion ?:|^\s*\{?\s*"(?:apiVersion|kind)" ?:)re");
    if (!ending.found_in(path) || !host.is(path, host::Kind::file)) return {};
    auto text = text_of_file(path, host).value_or("");
    return version.found_in(text) && contains(text, "kind") && contains(text, "apiVersion") ? text : "";
}

bool asks_for_gpus(const kube::Workload& workload) {
    return std::ranges::any_of(workload.templates,
                               [](const kube::PodSpec& spec) { return spec.gpus().count > 0; });
}

bool names_a_class(const kube::Workload& workload) {
    return std::ranges::any_of(workload.templates,
                               [](const kube::PodSpec& spec) { return !spec.runtime_class.empty(); });
}

Result<kube::Objects> read_manifest(const std::string& path, const host::Host& host,
                                    std::vector<std::string>& warnings) {
    static const Pattern of_helm(R"(\{\{-? *(?:\.Values|\.Release|include |toYaml |if |range ))");
    static const Pattern of_gpus(R"(nvidia\.com/gpu["']? ?: *["']?[1-9])");
    const auto name = path == "-" ? inputs::kStandardInput : path;
    const auto text = text_of_file(path, host);
    if (!text) return text.error();
    const bool is_json = formats::is_api_json(*text) && !contains(*text, "\n---");
    const auto tree = is_json ? formats::read_json(*text, 1) : formats::read_yaml(*text, 1);
    if (of_helm.found_in(*text) && (!tree || contains(*text, ".Values")))
        return Error{name +
                     ": it is a template; render it first, as in `helm template CHART | cuwhy check -`"};
    if (!tree)
        return Error{name + ": " + tree.error().message +
                     (contains(*text, "${")
                          ? "; if it is a template, fill it in first: envsubst <FILE | cuwhy check -"
                          : "")};
    auto objects = kube::objects_in(tree->root(), {name});
    if (of_gpus.found_in(*text) && objects.nodes.empty() && objects.quotas.empty() && objects.pods.empty() &&
        std::ranges::none_of(objects.workloads, asks_for_gpus))
        warnings.push_back(name + ": it names GPUs outside any pod's spec, and that was not judged");
    return objects;
}

std::string why_uncounted(const kube::PodSpec& spec) {
    for (const auto& container : spec.containers) {
        for (const auto& [resource, amount] : container.limits) {
            if (kube::is_gpu_resource(resource) && !kube::amount_of(amount))
                return resource + " is no number; if it is a template, fill it in first";
        }
    }
    return spec.has_claims && spec.gpus().count == 0 ? "it has resourceClaims" : "";
}

std::vector<std::string> uncounted_gpus(const std::vector<kube::Workload>& workloads) {
    std::vector<std::string> warnings;
    for (const auto& workload : workloads) {
        for (const auto& spec : workload.templates) {
            const auto why = why_uncounted(spec);
            if (why.empty()) continue;
            warnings.push_back("the GPUs of " + workload.label() + " were not judged, as " + why);
            break;
        }
    }
    return warnings;
}

std::string judged_against(const std::vector<kube::Node>& nodes) {
    return nodes.size() == 1 ? "judged against the one node"
                             : fmt::format("judged against the {} nodes", nodes.size());
}

// Only reads, and only if kubectl has a context.
void ask_cluster(const kubectl::Client& client, const std::string& context, kube::Objects& known,
                 JudgedManifests& judged) {
    auto& warnings = judged.snapshot.warnings;
    auto nodes = client.get({"nodes"});
    if (!nodes) warnings.push_back("the nodes of " + context + " were not judged: " + nodes.error().message);
    if (!nodes && nodes.error().code != EACCES) return;
    if (nodes) judged.notes.push_back(judged_against(nodes->nodes) + " of context " + context);
    if (nodes) known.nodes = std::move(nodes->nodes);
    if (std::ranges::any_of(known.workloads, names_a_class)) {
        const auto classes = client.get({"runtimeclasses.node.k8s.io"});
        if (classes)
            known.merge({.runtime_classes = classes->runtime_classes.value_or(std::vector<std::string>{})});
        if (!classes) warnings.push_back("the runtime classes were not judged: " + classes.error().message);
        if (!classes) known.runtime_classes.reset();
    }
    std::set<std::string> spaces;
    const auto usual_space = client.space();
    for (auto& workload : known.workloads) {
        if (workload.space.empty()) workload.space = usual_space.empty() ? "default" : usual_space;
        if (!client.reach().space.empty() && workload.space != usual_space)
            warnings.push_back(fmt::format("{} names the namespace {}, so it was not judged for {}",
                                           workload.label(), workload.space, usual_space));
        if (!asks_for_gpus(workload) || contains(workload.space, "$") ||
            !spaces.insert(workload.space).second)
            continue;
        const auto quotas = client.in_namespace(workload.space).get({"resourcequotas"});
        if (quotas) known.merge({.quotas = quotas->quotas});
        if (!quotas) warnings.push_back("the quotas were not judged: " + quotas.error().message);
    }
}

void add_cluster(const ClusterUse& use, const host::Host& host, kube::Objects& known,
                 JudgedManifests& judged) {
    if (!known.nodes.empty() && !known.runtime_classes && std::ranges::any_of(known.workloads, names_a_class))
        judged.snapshot.warnings.emplace_back(
            "the runtime classes were not judged, as none was given with the nodes");
    if (!known.nodes.empty()) return judged.notes.push_back(judged_against(known.nodes) + " in the input");
    const kubectl::Client client(use.reach, kTimeForCluster, host);
    const bool is_needed = std::ranges::any_of(known.workloads, asks_for_gpus) ||
                           std::ranges::any_of(known.workloads, names_a_class);
    const auto context = is_needed && use.wish == ClusterUse::Wish::wanted
                             ? client.setting("current-context", use.reach.context)
                             : "";
    if (!context.empty()) return ask_cluster(client, context, known, judged);
    // A manifest may define one class, and use another.
    known.runtime_classes.reset();
    if (!is_needed) return;
    const std::string what = "nodes, taints and quotas were not judged";
    if (use.wish == ClusterUse::Wish::refused) return judged.notes.push_back(what);
    judged.snapshot.warnings.push_back(
        what + (use.wish == ClusterUse::Wish::wanted ? ", as there is no kubectl with a context" : "") +
        "; the output of `kubectl get nodes,resourcequotas,runtimeclasses -o json` can be given too");
}

}  // namespace

bool holds_kubernetes_objects(const std::string& path, const host::Host& host) {
    return path == "-" || !text_of_objects(path, host).empty();
}

bool is_a_manifest(const std::string& path, const host::Host& host) {
    const auto text = text_of_objects(path, host);
    return !text.empty() && !contains(text, "resourceVersion") && !contains(text, "containerStatuses");
}

Result<JudgedManifests> judge_manifests(const std::vector<std::string>& paths, const ClusterUse& cluster,
                                        const host::Host& host) {
    JudgedManifests judged;
    kube::Objects known;
    for (const auto& path : paths) {
        auto objects = read_manifest(path, host, judged.snapshot.warnings);
        if (!objects) return objects.error();
        known.merge(std::move(*objects));
    }
    if (!known.pods.empty())
        judged.snapshot.warnings.emplace_back(
            "pods that already exist are not judged here; `cuwhy explain` reads their state");
    std::erase_if(known.workloads, [](const kube::Workload& one) { return one.templates.empty(); });
    if (known.workloads.empty() && judged.snapshot.warnings.empty())
        judged.snapshot.warnings.emplace_back(
            "no manifest with a pod's spec was found, so nothing was judged");
    const auto uncounted = uncounted_gpus(known.workloads);
    std::ranges::copy(uncounted, std::back_inserter(judged.snapshot.warnings));
    if (uncounted.empty() && !known.workloads.empty() && std::ranges::none_of(known.workloads, asks_for_gpus))
        judged.notes.emplace_back("no container asks for a GPU under resources.limits");
    add_cluster(cluster, host, known, judged);
    judged.snapshot.facts = kube::foresee(known.workloads, known);
    judged.snapshot.facts.add({"platform", "kubernetes", Origin::printed});
    return judged;
}

}  // namespace cuwhy::app
