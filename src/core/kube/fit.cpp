#include "kube/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy::kube {
namespace {

using Nodes = std::vector<const Node*>;

template <typename Test>
Nodes nodes_that(const Nodes& nodes, Test test) {
    Nodes chosen;
    std::ranges::copy_if(nodes, std::back_inserter(chosen), [&](const Node* node) { return test(*node); });
    return chosen;
}

bool passes(const Node& node, const LabelTest& test) {
    const bool is_name = test.key == "metadata.name";
    const bool exists = is_name || node.labels.contains(test.key);
    const auto value = is_name ? node.name : std::string(value_of(node.labels, test.key));
    const bool is_listed = exists && std::ranges::count(test.values, value) > 0;
    if (test.test == "In") return is_listed;
    if (test.test == "NotIn") return !is_listed;
    if (test.test == "Exists") return exists;
    if (test.test == "DoesNotExist") return !exists;
    const auto bound = parse_integer(test.values.empty() ? "" : test.values[0]);
    const auto number = parse_integer(value);
    return number && bound && (test.test == "Gt" ? number > bound : number < bound);
}

bool is_selected(const Node& node, const PodSpec& spec) {
    const auto is_there = [&](const auto& label) {
        return passes(node, {label.first, "In", {label.second}});
    };
    const auto holds = [&](const auto& term) {
        return std::ranges::all_of(term, [&](const LabelTest& test) { return passes(node, test); });
    };
    return (spec.node.empty() || spec.node == node.name) &&
           std::ranges::all_of(spec.node_selector, is_there) &&
           (spec.affinity.empty() || std::ranges::any_of(spec.affinity, holds));
}

std::vector<Taint> barring_taints(const Node& node, const PodSpec& spec) {
    auto taints = node.taints;
    std::erase_if(taints, [&](const Taint& taint) {
        const auto tolerates = [&](const Toleration& one) {
            return (one.key.empty() || one.key == taint.key) && (one.any_value || one.value == taint.value) &&
                   (one.effect.empty() || one.effect == taint.effect);
        };
        // A pod that names its node passes the scheduler by.
        const bool bars = taint.effect == "NoExecute" || (taint.effect == "NoSchedule" && spec.node.empty());
        return !bars || std::ranges::any_of(spec.tolerations, tolerates);
    });
    return taints;
}

// Kubernetes and its autoscalers set these on a node that is out of service.
bool is_passing(const Taint& taint) {
    return taint.key.starts_with("node.kubernetes.io/") || taint.key.starts_with("node.cloudprovider.") ||
           taint.key == "ToBeDeletedByClusterAutoscaler";
}

std::string name_nodes(const Nodes& nodes) {
    return nodes.size() == 1 ? "node " + nodes[0]->name
                             : fmt::format("node {} and {} more", nodes[0]->name, nodes.size() - 1);
}

Obstacle unoffered(const Nodes& with_gpus, const GpuRequest& gpus) {
    return {"pod.obstacle=no-gpu-offered",
            fmt::format("there are GPUs on {}, but no device plug-in offers them as {}",
                        name_nodes(with_gpus), gpus.resource)};
}

// A share or a slice can stand in for a GPU, but another maker's GPU cannot.
Obstacle without_resource(const Nodes& nodes, const GpuRequest& gpus) {
    const auto offers_some = [](const auto& one) {
        return is_gpu_resource(one.first) && count_of(one.second) > 0;
    };
    const auto withholds = [&](const Node& node) {
        return node.has_gpus() && std::ranges::none_of(node.allocatable, offers_some);
    };
    if (const auto equipped = nodes_that(nodes, withholds); !equipped.empty())
        return unoffered(equipped, gpus);
    const auto maker = gpus.resource.substr(0, gpus.resource.find('/'));
    std::optional<Obstacle> other;
    for (const Node* node : nodes) {
        for (const auto& offer : node->allocatable) {
            if (!offers_some(offer) || (other && !other->wanted.empty())) continue;
            const bool would_do = offer.first.starts_with(maker) && count_of(offer.second) >= gpus.count;
            other = {"pod.obstacle=wrong-resource",
                     fmt::format("the pod asks for {}, and the nodes offer {} instead", gpus.resource,
                                 offer.first),
                     would_do ? offer.first : ""};
        }
    }
    if (other) return *other;
    return {"pod.obstacle=no-gpu-offered",
            fmt::format("no node offers {}: the cluster has no GPU node, or no device plug-in that works",
                        gpus.resource)};
}

Obstacle unselected(const PodSpec& spec, const Nodes& candidates, const GpuRequest& gpus) {
    const std::string_view which = gpus.count == 0 ? "node" : "node with GPUs";
    if (!spec.node.empty())
        return {"pod.obstacle=selector",
                fmt::format("the pod names node {}, which is no {}", spec.node, which)};
    for (const auto& label : spec.node_selector) {
        const auto& key = label.first;
        if (std::ranges::any_of(candidates,
                                [&](const Node* node) { return passes(*node, {key, "In", {label.second}}); }))
            continue;
        const auto keyed =
            nodes_that(candidates, [&](const Node& node) { return node.labels.contains(key); });
        const auto misfit = [&](const Node* node) {
            return std::tuple(node->offers(gpus.resource) < gpus.count, !barring_taints(*node, spec).empty(),
                              !contains_caseless(value_of(node->labels, key), lower(label.second)));
        };
        const auto best = std::ranges::min_element(keyed, {}, misfit);
        return {
            "pod.obstacle=selector",
            fmt::format("no {} has the label {}={}, which the pod selects", which, key, label.second),
            yaml_scalar(key) + ": " + (keyed.empty() ? "null" : yaml_scalar(value_of((*best)->labels, key)))};
    }
    for (const auto& test : spec.affinity.size() == 1 ? spec.affinity[0] : std::vector<LabelTest>{}) {
        if (std::ranges::none_of(candidates, [&](const Node* node) { return passes(*node, test); }))
            return {"pod.obstacle=selector",
                    fmt::format("no {} meets the pod's affinity {} {}{}", which, test.key, test.test,
                                test.values.empty() ? "" : " (" + join(test.values, ", ") + ")")};
    }
    return {"pod.obstacle=selector", fmt::format("no {} meets the pod's node selector and affinity", which)};
}

// Without a request, a limit counts as one.
double request_of(const PodSpec& spec, std::string_view resource) {
    double together = 0;
    double of_init = 0;
    for (const auto& one : spec.containers) {
        const auto amount =
            amount_of(value_of(one.requests.contains(resource) ? one.requests : one.limits, resource));
        if (one.is_init && !one.is_sidecar) {
            of_init = std::max(of_init, amount.value_or(0));
        } else {
            together += amount.value_or(0);
        }
    }
    return std::max(together, of_init);
}

std::optional<Obstacle> oversized(const PodSpec& spec, const Nodes& nodes) {
    for (const std::string_view resource : {"cpu", "memory"}) {
        double most = 0;
        for (const Node* node : nodes)
            most = std::max(most, amount_of(value_of(node->allocatable, resource)).value_or(HUGE_VAL));
        const double wanted = request_of(spec, resource);
        const auto in_words = [&](double amount) {
            return resource == "cpu" ? fmt::format("{:g} CPUs", amount) : format_bytes(amount) + " of memory";
        };
        // Kubernetes counts in thousandths.
        if (wanted > most + 0.0005)
            return Obstacle{
                "pod.obstacle=oversized",
                fmt::format("the pod requests {}, and no node that is open to it has more than {}",
                            in_words(wanted), in_words(most))};
    }
    return std::nullopt;
}

Obstacle barred(const PodSpec& spec, const Nodes& nodes) {
    const auto burden = [&](const Node* node) {
        const auto taints = barring_taints(*node, spec);
        return std::tuple(std::ranges::any_of(taints, is_control_planes, &Taint::key),
                          std::ranges::any_of(taints, is_passing), taints.size());
    };
    const auto taints = barring_taints(**std::ranges::min_element(nodes, {}, burden), spec);
    const auto passing = std::ranges::find_if(taints, is_passing);
    const Taint& first = passing != taints.end() ? *passing : taints.front();
    auto obstacle = tainted(first, name_nodes(nodes_that(nodes, [&](const Node& node) {
                                return std::ranges::count(node.taints, first.key, &Taint::key) > 0;
                            })));
    for (std::size_t at = 1; at < taints.size() && passing == taints.end(); ++at)
        obstacle.wanted += "\n" + tainted(taints[at], "").wanted;
    return obstacle;
}

}  // namespace

Fit fit_of(const PodSpec& spec, const GpuRequest& gpus, const std::vector<Node>& nodes) {
    Nodes all;
    for (const auto& node : nodes) all.push_back(&node);
    if (all.empty()) return {};
    const auto offering =
        nodes_that(all, [&](const Node& node) { return gpus.count == 0 || node.offers(gpus.resource) > 0; });
    const auto chosen = nodes_that(all, [&](const Node& node) { return is_selected(node, spec); });
    const auto selected = nodes_that(offering, [&](const Node& node) { return is_selected(node, spec); });
    if (offering.empty()) return {without_resource(all, gpus)};
    if (selected.empty()) {
        if (!nodes_that(chosen, std::mem_fn(&Node::has_gpus)).empty())
            return {without_resource(chosen, gpus)};
        return {unselected(spec, offering, gpus)};
    }
    const auto large =
        nodes_that(selected, [&](const Node& node) { return node.offers(gpus.resource) >= gpus.count; });
    if (large.empty()) {
        std::int64_t most = 0;
        for (const Node* node : selected) most = std::max(most, node->offers(gpus.resource));
        return {Obstacle{"pod.obstacle=too-many-gpus",
                         fmt::format("the pod asks for {}, and no node{} has more than {}", in_words(gpus),
                                     selected.size() < offering.size() ? " that it selects" : "", most),
                         std::to_string(most)}};
    }
    const auto open = nodes_that(large, [&](const Node& node) { return barring_taints(node, spec).empty(); });
    if (open.empty()) return {barred(spec, large)};
    // A node that is only out of service, or tainted, may be large enough.
    if (auto obstacle = oversized(spec, large)) return {std::move(obstacle)};
    const auto is_other = [&](const Node& node) {
        return node.offers(gpus.resource) < gpus.count && barring_taints(node, spec).empty();
    };
    Fit fit{.others = nodes_that(chosen, is_other).size()};
    for (const Node* node : open)
        fit.places += gpus.count == 0 ? 0 : node->offers(gpus.resource) / gpus.count;
    return fit;
}

std::optional<Obstacle> too_large(const Fit& fit, const GpuRequest& gpus, std::int64_t pods) {
    if (fit.obstacle || fit.places == 0 || pods <= fit.places) return std::nullopt;
    return Obstacle{
        "pod.obstacle=job-too-large",
        fmt::format("{} pods ask for {} each, and the nodes that are open to them have room for {}", pods,
                    in_words(gpus), fit.places)};
}

Obstacle tainted(const Taint& taint, const std::string& nodes) {
    if (is_passing(taint))
        return {"pod.obstacle=nodes-unavailable",
                fmt::format("the pod would fit only on {}, now out of service ({})", nodes,
                            base_name(taint.key))};
    return {"pod.obstacle=taint",
            fmt::format("the pod does not tolerate the taint {}{}{} of {}", taint.key,
                        taint.value.empty() ? "" : "=" + taint.value,
                        taint.effect.empty() ? "" : ":" + taint.effect, nodes),
            in_yaml({taint, taint.value.empty()})};
}

bool is_control_planes(std::string_view taint_key) {
    return taint_key == "node-role.kubernetes.io/control-plane" ||
           taint_key == "node-role.kubernetes.io/master";
}

}  // namespace cuwhy::kube
