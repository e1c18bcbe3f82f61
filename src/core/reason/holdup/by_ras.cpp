// Which ranks the others wait for, by NCCL's RAS report.
#include <fmt/core.h>

#include <set>

#include "reason/holdup/holdup.hpp"
#include "util/host_list.hpp"

namespace cuwhy::reason {

Holdup holdup_by_ras(const std::vector<RasFinding>& findings) {
    using enum RasFinding::Kind;
    if (findings.empty()) return {};
    const RasFinding& best = *std::ranges::min_element(
        findings, {}, [](const RasFinding& one) { return std::pair(one.kind, !one.members.front().rank); });
    // The list of processes gives no ranks, but the communicators' lists do.
    std::map<std::pair<std::string_view, int>, int> rank_of;
    for (const auto& finding : findings) {
        for (const auto& [rank, pid, host] : finding.members) {
            if (rank && pid != 0) rank_of.emplace(std::pair(std::string_view(host), pid), *rank);
        }
    }
    std::set<int> ranks;
    for (const auto& [rank, pid, host] : best.members) {
        const auto known = rank_of.find({host, pid});
        if (rank || known != rank_of.end()) ranks.insert(rank ? *rank : known->second);
    }
    const auto& first = best.members.front();
    const auto count = best.members.size();
    Holdup holdup{
        .kind = Holdup::Kind::apart, .odd_ranks = {ranks.begin(), ranks.end()}, .place = best.place};
    holdup.place.rank = ranks.empty() ? std::nullopt : std::optional(*ranks.begin());
    holdup.place.host = first.host;
    holdup.backend = "nccl";
    const auto who = !ranks.empty()   ? name_ranks(holdup.odd_ranks)
                     : first.pid == 0 ? fmt::format("{} of a communicator's ranks", count)
                                      : fmt::format("process {} on {}{}", first.pid, first.host,
                                                    count > 1 ? fmt::format(" and {} more", count - 1) : "");
    if (best.kind <= unresponsive) {
        holdup.why = FactValue("job.straggler=gone");
        holdup.odd_state = "no longer answers";
        holdup.finding =
            fmt::format("NCCL {} {}", best.kind == dead ? "has given up on" : "gets no answer from", who);
        holdup.notes.emplace_back(
            "a process that no longer answers has died or is cut off, so see its log and its node");
        return holdup;
    }
    holdup.why = FactValue("job.straggler=behind");
    holdup.odd_state = best.kind == behind ? "launched fewer collectives" : "launched more collectives";
    holdup.finding = fmt::format("{} launched {} {} operations, and others {}", who, best.launched,
                                 best.operation, best.launched_by_others);
    holdup.notes.emplace_back(
        "the counts also differ in a job that works: it hangs only if a second `ncclras` shows the same "
        "ones");
    return holdup;
}

}  // namespace cuwhy::reason
