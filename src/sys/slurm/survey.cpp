#include "slurm/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <utility>

#include "inspect/snapshot_json.hpp"
#include "slurm/node_states.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::slurm {
namespace {

using SurveyClock = std::chrono::steady_clock;
using Batch = std::vector<SlurmNode*>;

constexpr std::size_t kMostSruns = 32;
constexpr std::size_t kMostSurveyBytes = std::size_t{1} << 30;
constexpr std::size_t kLongestProblem = 200;

// srun labels lines with the task's number and splits long ones, so the snapshot goes in short pieces
// between the node's name and a mark of its end.
constexpr const char* kNodeScript =
    R"(echo "node $SLURMD_NODENAME"; "$@" | tr -d '\n' | fold -b -w 500 | sed 's/^/>/'; echo; echo end)";

struct Reply {
    std::string node;
    std::string snapshot;
    std::string complaint;
    bool ended = false;
};

// By task; -1 holds what srun itself printed.
std::map<std::int64_t, Reply> sort_replies(const host::Outcome& outcome) {
    std::map<std::int64_t, Reply> replies;
    for (const std::string* stream : {&outcome.out, &outcome.err}) {
        for (auto line : words(*stream, "\n")) {
            const auto colon = line.find(": ");
            const auto task =
                colon == std::string_view::npos ? std::nullopt : parse_integer(trim(line.substr(0, colon)));
            Reply& reply = replies[task.value_or(-1)];
            if (task) line.remove_prefix(colon + 2);
            if (stream == &outcome.err) {
                const bool tells_why = task ? !contains(line, "slurmstepd") : contains(line, "error: ");
                if (reply.complaint.empty() && tells_why) reply.complaint = line.substr(0, kLongestProblem);
            } else if (line.starts_with('>')) {
                reply.snapshot += line.substr(1);
            } else if (line.starts_with("node ")) {
                reply.node = line.substr(5);
            }
            reply.ended |= line == "end";
        }
    }
    return replies;
}

void take_reply(const Reply& reply, reason::Node& node) {
    auto snapshot = inspect::read_snapshot(reply.snapshot);
    if (snapshot) {
        node = {node.host, std::move(snapshot->facts)};
        return;
    }
    node.status = "unreadable";
    node.problem = !reply.snapshot.empty()   ? "its answer is no snapshot"
                   : reply.complaint.empty() ? "it answered with nothing"
                                             : reply.complaint;
}

host::Child srun_on(const Batch& batch, const SurveyRequest& request, SurveyClock::duration time,
                    const host::Host& host) {
    const auto seconds =
        std::max<std::int64_t>(1, std::chrono::duration_cast<std::chrono::seconds>(time).count());
    std::vector<std::string> hosts;
    for (const SlurmNode* one : batch) hosts.push_back(one->node.host);
    host::Child srun{{"srun", "--job-name=cuwhy-fleet", "--label", "--input=none", "--no-kill",
                      "--kill-on-bad-exit=0", "--wait=0", "--nodelist=" + fold_hosts(hosts),
                      fmt::format("--nodes={}", batch.size()), fmt::format("--ntasks={}", batch.size()),
                      "--ntasks-per-node=1", fmt::format("--time={}", seconds / 60 + 1)},
                     {},
                     std::chrono::duration_cast<std::chrono::milliseconds>(time),
                     kMostSurveyBytes};
    if (surveys_own_allocation(request, host)) {
        srun.arguments.emplace_back("--overlap");
    } else {
        srun.arguments.push_back("--partition=" + batch.front()->partition);
        srun.arguments.push_back(fmt::format("--immediate={}", std::max<std::int64_t>(1, seconds / 2)));
        // Or srun would take this for a step of the job that it was started from.
        for (const auto& [name, value] : host.variables()) {
            if (name.starts_with("SLURM_") && !name.starts_with("SLURM_CONF"))
                srun.variables[name] = std::nullopt;
        }
    }
    srun.arguments.insert(srun.arguments.end(), request.srun_options.begin(), request.srun_options.end());
    srun.arguments.insert(srun.arguments.end(), {"/bin/sh", "-c", kNodeScript, "sh"});
    srun.arguments.insert(srun.arguments.end(), request.command.begin(), request.command.end());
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
            !(outcome->timed_out && reply->second->snapshot.empty())) {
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
