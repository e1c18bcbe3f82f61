#include "reason/fleet/fleet.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "reason/check.hpp"
#include "reason/fleet/outliers.hpp"
#include "util/host_list.hpp"

namespace cuwhy::reason {
namespace {

// These tell of the allocation, of other jobs, or of a node that is built without GPUs.
bool is_normal_in_a_cluster(const Diagnosis& fault, const Facts& facts) {
    const auto& cause = fault.cause;
    return cause == "no-gpu" || cause == "gpu-not-exposed" || cause == "gpu-busy" ||
           cause == "memory-held-by-others" || cause == "invalid-device-ordinal" ||
           (cause == "device-permission" && facts.holds("platform=slurm"));
}

// Returns the hosts that have a likely fault.
std::set<std::string> add_node_faults(const std::vector<const Node*>& nodes, Report& report) {
    std::set<std::string> faulty;
    std::map<std::tuple<CauseId, Confidence, std::string>, std::size_t> known;
    for (const Node* node : nodes) {
        Report own = check(node->facts);
        for (auto& fault : own.diagnoses) {
            if (is_normal_in_a_cluster(fault, node->facts)) continue;
            if (fault.confidence >= Confidence::likely) faulty.insert(node->host);
            const auto [entry, is_new] =
                known.try_emplace({fault.cause, fault.confidence, fault.summary}, report.diagnoses.size());
            if (is_new) {
                for (auto& quote : fault.evidence) quote.place.host = node->host;
                report.diagnoses.push_back(std::move(fault));
            }
            report.diagnoses[entry->second].hosts.push_back(node->host);
        }
    }
    std::stable_sort(report.diagnoses.begin(), report.diagnoses.end(),
                     [](const Diagnosis& a, const Diagnosis& b) { return a.confidence > b.confidence; });
    return faulty;
}

std::optional<Decision> nodes_to_exclude(const Report& report) {
    std::set<std::string> hosts;
    for (const auto& fault : report.diagnoses) {
        if (fault.action == Action::exclude_node && fault.confidence >= Confidence::likely)
            hosts.insert(fault.hosts.begin(), fault.hosts.end());
    }
    if (hosts.empty()) return std::nullopt;
    return Decision{Action::exclude_node, {hosts.begin(), hosts.end()}, "jobs would fail there"};
}

}  // namespace

Report compare_nodes(std::vector<Node> nodes) {
    std::stable_sort(nodes.begin(), nodes.end(),
                     [](const Node& a, const Node& b) { return host_precedes(a.host, b.host); });
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> by_state;
    std::vector<const Node*> answered;
    for (const Node& node : nodes) {
        if (node.status.empty()) {
            answered.push_back(&node);
        } else {
            by_state[{node.status, node.problem}].push_back(node.host);
        }
    }
    Report report;
    const auto faulty = add_node_faults(answered, report);
    for (const auto& group : group_by_hardware(answered)) {
        std::set<std::string> odd;
        for (auto& outlier : find_outliers(group)) {
            odd.insert(outlier.host);
            report.outliers.push_back(std::move(outlier));
        }
        for (const Node* node : group.nodes) {
            const char* status = faulty.contains(node->host) ? "faulty"
                                 : odd.contains(node->host)  ? "differs"
                                                             : "ok";
            by_state[{status, group.name}].push_back(node->host);
        }
    }
    for (auto& [state, hosts] : by_state) {
        std::sort(hosts.begin(), hosts.end(), host_precedes);
        report.nodes.push_back({std::move(hosts), state.first, state.second});
    }
    std::stable_partition(report.nodes.begin(), report.nodes.end(),
                          [](const NodeGroup& group) { return group.status != "ok"; });
    if (answered.size() < nodes.size()) {
        report.warnings.push_back(std::to_string(nodes.size() - answered.size()) + " of " +
                                  std::to_string(nodes.size()) + " nodes gave no snapshot");
    }
    report.verdict = report.diagnoses.empty() ? Verdict::none : Verdict::diagnosed;
    report.decision = nodes_to_exclude(report);
    return report;
}

}  // namespace cuwhy::reason
