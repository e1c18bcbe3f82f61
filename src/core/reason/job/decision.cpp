#include "reason/job/decision.hpp"

#include <algorithm>
#include <set>

#include "util/host_list.hpp"
#include "util/pattern.hpp"

namespace cuwhy::reason {
namespace {

Decision after_plain_error(std::string_view text) {
    static const Pattern of_environment(
        R"(ModuleNotFoundError|ImportError|FileNotFoundError|PermissionError|No space left|quota exceeded)");
    static const Pattern passing(
        R"(Stale file handle|Input/output error|ConnectionError|ReadTimeout|Temporary failure)");
    if (passing.found_in(text))
        return {Action::retry, {}, "storage or a remote service failed, which often passes"};
    if (of_environment.found_in(text))
        return {Action::fix_environment, {}, "a file or package that the job needs is not usable"};
    return {Action::fix_program, {}, "the program raised an error, and would again"};
}

std::optional<Decision> after_stop(const Stop& stop) {
    switch (stop.reason) {
        case Stop::Reason::time_limit:
            return Decision{
                Action::retry,
                {},
                "the job reached its time limit: resume it from a checkpoint, or ask for more time"};
        case Stop::Reason::preempted:
            return Decision{Action::retry, {}, "the job was preempted"};
        case Stop::Reason::requeued:
            return Decision{Action::retry, {}, "the job was requeued"};
        case Stop::Reason::node_failed:
            if (auto nodes = expand_hosts(stop.failed_nodes).value_or({}); !nodes.empty())
                return Decision{Action::exclude_node, std::move(nodes), "the scheduler lost the node"};
            return Decision{
                Action::retry, {}, "the scheduler lost one of the job's nodes, and will leave it out"};
        default:
            return std::nullopt;
    }
}

// The hosts of all the ranks that ended as the first did, and whether the job has others.
std::pair<std::set<std::string>, bool> hosts_alike(const Report& report, const Job& job, const Ranks& ranks) {
    std::set<std::string> hosts;
    const auto first = ranks.find(report.failure->place.rank.value_or(-1));
    if (first == ranks.end()) return {};
    for (const auto& [number, seat] : job.seats) {
        if (ranks.at(number).state == first->second.state) hosts.insert(seat.host);
    }
    const auto is_elsewhere = [&](const auto& seat) {
        return !seat.second.host.empty() && !hosts.contains(seat.second.host);
    };
    return {hosts, std::any_of(job.seats.begin(), job.seats.end(), is_elsewhere)};
}

Decision after_diagnosis(const Report& report, const Onset& onset, const Job& job, const Ranks& ranks) {
    const Diagnosis& diagnosis = report.diagnoses.front();
    const auto& host = report.failure->place.host;
    const bool is_likely = diagnosis.confidence >= Confidence::likely;
    const auto* signature = knowledge::find_signature(diagnosis.signature);
    const auto [hosts, has_others] = hosts_alike(report, job, ranks);
    if (diagnosis.action == Action::exclude_node && is_likely) {
        // The kernel's report names the faulty host, whichever rank noticed.
        for (const auto& quote : diagnosis.evidence) {
            if (!quote.place.host.empty() && quote.text.find("NVRM") != std::string::npos)
                return {Action::exclude_node, {quote.place.host}, "the fault is the machine's"};
        }
        Decision decision{Action::exclude_node, {}, "the fault is the machine's"};
        std::copy_if(hosts.begin(), hosts.end(), std::back_inserter(decision.nodes),
                     [](const auto& one) { return !one.empty(); });
        if (decision.nodes.empty() && !host.empty()) decision.nodes = {host};
        return decision;
    }
    if (onset.stragglers && onset.stragglers->fact == "lost")
        return {Action::exclude_node, {host}, "all of its ranks fell silent at once"};
    const bool at_start = signature != nullptr && (signature->stage == knowledge::Stage::init ||
                                                   signature->stage == knowledge::Stage::container);
    if (at_start && diagnosis.blame != Blame::program && hosts.size() == 1 && !host.empty() && has_others)
        return {
            Action::exclude_node, {host}, "the GPUs did not start there, and did on the job's other nodes"};
    const bool only_waited =
        onset.ending > Ending::exited && signature != nullptr && signature->role == knowledge::Role::echo;
    if (!is_likely && (only_waited || diagnosis.action == Action::exclude_node))
        return {Action::retry,
                {},
                "the evidence does not settle the cause; if the same rank or node fails again, suspect it"};
    return {
        diagnosis.action,
        {},
        std::string(diagnosis.action == Action::retry ? "the cause lies outside the job, and may have passed"
                                                      : "a retry would probably fail in the same way")};
}

}  // namespace

std::optional<Decision> decide(const Report& report, const Onset& onset, const Present& present,
                               const Job& job, const Ranks& ranks) {
    if (!report.diagnoses.empty() && report.failure) return after_diagnosis(report, onset, job, ranks);
    if (report.verdict == Verdict::unknown) return std::nullopt;
    if (onset.ending == Ending::failed) return after_plain_error(onset.quote->text);
    if (onset.ending == Ending::exited)
        return Decision{Action::fix_program, {}, "a rank exited with a failure, and its log may say why"};
    if (onset.ending == Ending::killed)
        return Decision{
            Action::retry,
            {},
            "a rank died of a signal; if it does again, look at its node's memory and kernel log"};
    if (present.stop != nullptr) return after_stop(*present.stop);
    if (onset.ending == Ending::unknown) return std::nullopt;
    return Decision{Action::retry, {}, "the other ranks lost this one, which left no error"};
}

}  // namespace cuwhy::reason
