#include "reason/fleet/fleet.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "reason/check.hpp"
#include "reason/fleet/outliers.hpp"
#include "setup/setup.hpp"
#include "util/host_list.hpp"

namespace cuwhy::reason {
namespace {

// These tell of the allocation, of other jobs, or of a node that is built without GPUs.
bool is_normal_in_a_cluster(const Account& fault) {
    const auto& cause = fault.cause;
    return cause == "no-gpu" || cause == "gpu-not-exposed" || cause == "gpu-busy" ||
           cause == "memory-held-by-others" || cause == "invalid-device-ordinal" ||
           (cause == "device-permission" && fault.setup->platform.slurm);
}

// Returns the hosts that have a likely fault.
std::set<std::string> add_node_faults(const std::vector<const Node*>& nodes, std::vector<Suspect>& faults) {
    std::set<std::string> faulty;
    std::map<std::tuple<CauseId, Confidence, std::string>, std::size_t> known;
    for (const Node* node : nodes) {
        for (auto& [fault, basis] : check(node->facts).suspects) {
            if (is_normal_in_a_cluster(fault)) continue;
            if (basis.found >= Confidence::likely) faulty.insert(node->host);
            const auto [entry, is_new] =
                known.try_emplace({fault.cause, *basis.found, fault.summary}, faults.size());
            if (is_new) {
                for (auto& quote : fault.evidence) quote.place.host = node->host;
                faults.push_back({std::move(fault), basis});
            }
            faults[entry->second].account.hosts.push_back(node->host);
        }
    }
    std::stable_sort(faults.begin(), faults.end(),
                     [](const Suspect& a, const Suspect& b) { return a.basis.found > b.basis.found; });
    return faulty;
}

using HostsByWarning = std::map<std::string, std::vector<std::string>>;

void add_folded(HostsByWarning by_warning, std::vector<std::string>& warnings) {
    for (auto& [warning, hosts] : by_warning)
        warnings.push_back("on " + fold_hosts(std::move(hosts)) + ", " + warning);
}

}  // namespace

Inquiry compare_nodes(std::vector<Node> nodes) {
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
    Inquiry inquiry;
    Record& record = inquiry.record;
    const auto faulty = add_node_faults(answered, inquiry.suspects);
    for (const auto& group : group_by_hardware(answered)) {
        std::set<std::string> odd;
        for (auto& outlier : find_outliers(group)) {
            odd.insert(outlier.host);
            record.outliers.push_back(std::move(outlier));
        }
        for (const Node* node : group.nodes) {
            const char* status = faulty.contains(node->host) ? "faulty"
                                 : odd.contains(node->host)  ? "differs"
                                 : node->problem.empty()     ? "ok"
                                                             : "partial";
            by_state[{status,
                      node->problem.empty() || node->facts.has("gpu.name") ? group.name : "GPUs not read"}]
                .push_back(node->host);
        }
    }
    for (auto& [state, hosts] : by_state) {
        std::sort(hosts.begin(), hosts.end(), host_precedes);
        record.nodes.push_back({std::move(hosts), state.first, state.second});
    }
    std::stable_partition(record.nodes.begin(), record.nodes.end(),
                          [](const NodeGroup& group) { return group.status != "ok"; });
    HostsByWarning by_problem;
    HostsByWarning by_own_warning;
    for (const Node* node : answered) {
        if (!node->problem.empty()) by_problem[node->problem].push_back(node->host);
        for (const auto& warning : node->warnings) by_own_warning[warning].push_back(node->host);
    }
    add_folded(std::move(by_problem), record.warnings);
    if (answered.size() < nodes.size()) {
        record.warnings.push_back(std::to_string(nodes.size() - answered.size()) + " of " +
                                  std::to_string(nodes.size()) + " nodes gave no snapshot");
    }
    add_folded(std::move(by_own_warning), record.warnings);  // last, as they can be many and few are shown
    return inquiry;
}

}  // namespace cuwhy::reason
