#include "slurm/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <utility>

#include "inspect/snapshot_json.hpp"
#include "slurm/node_states.hpp"
#include "slurm/replies.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::slurm {
namespace {

using SurveyClock = std::chrono::steady_clock;
using Batch = std::vector<SlurmNode*>;

constexpr std::size_t kMostSruns = 32;

void take_reply(const Reply& reply, reason::Node& node) {
    auto snapshot = inspect::read_snapshot(reply.output);
    if (snapshot) {
        node = {.host = node.host,
                .facts = std::move(snapshot->facts),
                .warnings = std::move(snapshot->warnings)};
        return;
    }
    node.status = "unreadable";
    node.problem = !reply.output.empty()     ? "its answer is no snapshot"
                   : reply.complaint.empty() ? "it answered with nothing"
                                             : reply.complaint;
}

host::Child srun_on(const Batch& batch, const SurveyRequest& request, SurveyClock::duration time,
                    const host::Host& host) {
    const auto seconds =
        std::max<std::int64_t>(1, std::chrono::duration_cast<std::chrono::seconds>(time).count());
    std::vector<std::string> hosts;
    for (const SlurmNode* one : batch) hosts.push_back(one->node.host);
    std::vector<std::string> options{"--job-name=cuwhy-fleet", "--nodelist=" + fold_hosts(hosts)};
    const bool is_a_step = surveys_own_allocation(request, host);
    if (is_a_step) {
        options.emplace_back("--overlap");
    } else {
        options.push_back("--partition=" + batch.front()->partition);
        options.push_back(fmt::format("--immediate={}", std::max<std::int64_t>(1, seconds / 2)));
    }
    options.insert(options.end(), request.srun_options.begin(), request.srun_options.end());
    auto srun = srun_on_each(batch.size(), std::move(options), request.command,
                             std::chrono::duration_cast<std::chrono::milliseconds>(time));
    if (!is_a_step) forget_own_job(srun, host);
    return srun;
}

// Returns the nodes that gave no whole answer.
Batch ask_batch(const Batch& batch, const SurveyRequest& request, SurveyClock::duration time,
                const host::Host& host) {
    const auto outcome = host.run(srun_on(batch, request, time, host));
    auto replies = sort_replies(outcome.value_or({}));
    std::map<std::string_view, const Reply*> by_node;
    for (const auto& [task, reply] : replies) by_node[reply.node] = &reply;
    Batch unanswered;
    for (SlurmNode* one : batch) {
        const auto reply = by_node.find(one->node.host);
        // When time is up, Slurm may kill the command before the script, which then marks an empty answer's
        // end.
        if (reply != by_node.end() && reply->second->ended &&
            !(outcome->timed_out && reply->second->output.empty())) {
            take_reply(*reply->second, one->node);
            continue;
        }
        const auto complaint = outcome ? replies[-1].complaint : outcome.error().message;
        const bool refused =
            !outcome || (!outcome->timed_out && reply == by_node.end() && !complaint.empty());
        unanswered.push_back(one);
        // A node that did not answer stays busy with our own first job.
        if (one->node.status == "silent" && contains(complaint, "busy")) continue;
        one->node.status = !refused ? "silent" : contains(complaint, "busy") ? "busy" : "down";
        one->node.problem =
            refused ? complaint
                    : fmt::format("{} within {} s",
                                  reply == by_node.end() ? "nothing started on it" : "it did not finish",
                                  request.limit.count());
    }
    return unanswered;
}

std::vector<Batch> split_batches(const Batch& nodes, std::size_t parts) {
    const auto size = (nodes.size() + parts - 1) / parts;
    std::map<std::string_view, Batch> open;
    std::vector<Batch> batches;
    for (SlurmNode* node : nodes) {
        Batch& batch = open[node->partition];
        batch.push_back(node);
        if (batch.size() == size) batches.push_back(std::exchange(batch, {}));
    }
    for (auto& [partition, batch] : open) {
        if (!batch.empty()) batches.push_back(std::move(batch));
    }
    return batches;
}

}  // namespace

Result<std::vector<reason::Node>> survey_nodes(const SurveyRequest& request, const host::Host& host) {
    const auto deadline = SurveyClock::now() + request.limit;
    auto listed = list_nodes(request, host);
    if (!listed) return listed.error();
    if (!host.which("srun")) return Error{"srun is not on PATH, so Slurm cannot be asked"};
    Batch pending;
    for (auto& one : *listed) {
        if (one.node.status.empty()) pending.push_back(&one);
    }
    // One srun asks all. One dead node can spoil a whole launch, so those left are asked in smaller batches.
    constexpr int kRounds = 4;
    for (int round = 0; round < kRounds && !pending.empty() && SurveyClock::now() < deadline; ++round) {
        const auto batches = split_batches(pending, round == 0 ? 1 : kMostSruns);
        const bool is_last = batches.size() == pending.size() || round == kRounds - 1;
        const auto time = (deadline - SurveyClock::now()) / (is_last ? 1 : 2);
        std::vector<std::future<Batch>> asked;
        asked.reserve(batches.size());
        for (const auto& batch : batches)
            asked.push_back(std::async(std::launch::async | std::launch::deferred,
                                       [&, time] { return ask_batch(batch, request, time, host); }));
        pending.clear();
        for (auto& answer : asked) {
            const auto rest = answer.get();
            pending.insert(pending.end(), rest.begin(), rest.end());
        }
        if (is_last) break;
    }
    std::vector<reason::Node> nodes;
    nodes.reserve(listed->size());
    for (auto& one : *listed) nodes.push_back(std::move(one.node));
    return nodes;
}

}  // namespace cuwhy::slurm
