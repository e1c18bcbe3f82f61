#include "slurm/node_states.hpp"

#include <algorithm>
#include <set>

#include "slurm/client.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::slurm {
namespace {

// A node that drains still runs the steps of a job that it has. `*` marks one that does not respond.
void judge_node_state(std::string_view state, std::string_view reason, bool is_ours, reason::Node& node) {
    const auto is_one_of = [&](std::string_view names) {
        const auto all = words(names);
        return std::any_of(all.begin(), all.end(), [&](auto name) { return state.starts_with(name); });
    };
    const bool is_unreachable = state.find_first_of("*~#%") != std::string_view::npos ||
                                is_one_of("down fail future inval unknown reboot");
    if (is_unreachable || (!is_ours && is_one_of("drain maint"))) {
        node.status = "down";
    } else if (!is_ours && is_one_of("alloc")) {
        node.status = "busy";
    } else {
        return;
    }
    node.problem =
        "Slurm shows it as " + std::string(state) + (reason == "none" ? "" : ": " + std::string(reason));
}

}  // namespace

bool surveys_own_allocation(const SurveyRequest& request, const host::Host& host) {
    if (!host.variable("SLURM_JOB_ID") || !request.partition.empty()) return false;
    const auto own = expand_hosts(host.variable("SLURM_JOB_NODELIST").value_or("")).value_or({});
    const std::set<std::string> allocated(own.begin(), own.end());
    const auto wanted = expand_hosts(request.node_list).value_or({});
    return !own.empty() && std::all_of(wanted.begin(), wanted.end(),
                                       [&](const auto& name) { return allocated.contains(name); });
}

Result<std::vector<SlurmNode>> list_nodes(const SurveyRequest& request, const host::Host& host) {
    const bool is_ours = surveys_own_allocation(request, host);
    const auto node_list =
        request.node_list.empty() && is_ours ? *host.variable("SLURM_JOB_NODELIST") : request.node_list;
    if (node_list.empty() && request.partition.empty())
        return Error{
            "name the nodes: run this inside a Slurm allocation, or give --partition, --nodelist or "
            "snapshots"};
    const auto wanted = expand_hosts(node_list);
    if (!wanted) return Error{"--nodelist: " + wanted.error().message};

    std::vector<std::string> sinfo{"sinfo", "--noheader", "--Node", "--format=%N|%P|%T|%E"};
    sinfo.push_back(request.partition.empty() ? "--all" : "--partition=" + request.partition);
    if (!node_list.empty()) sinfo.push_back("--nodes=" + node_list);
    const auto answer = ask_slurm(std::move(sinfo), host, request.limit);
    if (!answer) return answer.error();
    std::map<std::string, SlurmNode> nodes;
    for (const auto line : words(*answer, "\n")) {
        const auto fields = split(line, '|');
        if (fields.size() < 4) continue;
        // A node is listed once for each partition, and `*` marks the default one.
        SlurmNode node{{std::string(fields[0])}, replace_all(fields[1], "*", "")};
        judge_node_state(fields[2], fields[3], is_ours, node.node);
        if (fields[1].ends_with('*') || !nodes.contains(node.node.host)) nodes[node.node.host] = node;
    }
    std::vector<std::string> unknown;
    std::copy_if(wanted->begin(), wanted->end(), std::back_inserter(unknown),
                 [&](const auto& name) { return !nodes.contains(name); });
    const auto where = request.partition.empty() ? "" : " in the partition '" + request.partition + "'";
    if (!unknown.empty()) return Error{"Slurm has no node " + fold_hosts(unknown) + where};
    if (nodes.empty()) return Error{"Slurm has no node" + where};
    std::vector<SlurmNode> listed;
    listed.reserve(nodes.size());
    for (auto& [name, node] : nodes) listed.push_back(std::move(node));
    return listed;
}

}  // namespace cuwhy::slurm
