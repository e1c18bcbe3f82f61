#include "slurm/replies.hpp"

#include <fmt/core.h>

#include "util/text.hpp"

namespace cuwhy::slurm {
namespace {

constexpr std::size_t kMostReplyBytes = std::size_t{1} << 30;
constexpr std::size_t kLongestProblem = 200;

// srun labels lines with the task's number and splits long ones, so the output goes in short pieces
// between the node's name and a mark of its end.
constexpr const char* kNodeScript =
    R"(echo "node $SLURMD_NODENAME"; "$@" | tr -d '\n' | fold -b -w 500 | sed 's/^/>/'; echo; echo end)";

}  // namespace

host::Child srun_on_each(std::size_t nodes, std::vector<std::string> options,
                         const std::vector<std::string>& command, std::chrono::milliseconds limit) {
    host::Child srun{{"srun", "--label", "--input=none", "--no-kill", "--kill-on-bad-exit=0", "--wait=0",
                      fmt::format("--nodes={}", nodes), fmt::format("--ntasks={}", nodes),
                      "--ntasks-per-node=1", fmt::format("--time={}", limit.count() / 60'000 + 1)},
                     {},
                     limit,
                     kMostReplyBytes};
    options.insert(options.end(), {"/bin/sh", "-c", kNodeScript, "sh"});
    srun.arguments.insert(srun.arguments.end(), options.begin(), options.end());
    srun.arguments.insert(srun.arguments.end(), command.begin(), command.end());
    return srun;
}

void forget_own_job(host::Child& srun, const host::Host& host) {
    for (const auto& [name, value] : host.variables()) {
        if (name.starts_with("SLURM_") && !name.starts_with("SLURM_CONF"))
            srun.variables[name] = std::nullopt;
    }
}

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
                reply.output += line.substr(1);
            } else if (line.starts_with("node ")) {
                reply.node = line.substr(5);
            }
            reply.ended |= line == "end";
        }
    }
    return replies;
}

}  // namespace cuwhy::slurm
