#include "reason/timeline/stragglers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace cuwhy::reason {
namespace {

// A launcher stops ranks before they time out, and people cut logs short: only a few missing ranks tell.
constexpr std::size_t kWaitersForEachMissing = 3;

std::string rank_words(const std::vector<int>& ranks) {
    return ranks.size() == 1 ? fmt::format("rank {}", ranks[0])
                             : fmt::format("rank {} and {} more", ranks[0], ranks.size() - 1);
}

bool is_held_up(const Rank& rank) {
    return rank.ending == Ending::waited || rank.ending == Ending::cut_off;
}

// Whether they are all the ranks of one host, among several hosts.
bool fill_one_host(const Job& job, const std::vector<int>& ranks) {
    const auto first = job.seats.find(ranks[0]);
    if (first == job.seats.end() || first->second.host.empty()) return false;
    std::vector<int> of_host;
    for (const auto& [number, seat] : job.seats) {
        if (seat.host == first->second.host) of_host.push_back(number);
    }
    return of_host == ranks && ranks.size() < job.seats.size();
}

std::optional<Stragglers> find_missing(const Job& job, const Ranks& ranks) {
    const auto held_up = static_cast<std::size_t>(
        std::count_if(ranks.begin(), ranks.end(), [](const auto& rank) { return is_held_up(rank.second); }));
    Stragglers found{.state = "never entered the collective", .why = FactValue("job.straggler=alive")};
    for (const auto& [number, rank] : ranks) {
        if (rank.stand != nullptr && rank.stand->kind != Stand::Kind::waiting) found.ranks.push_back(number);
    }
    if (!found.ranks.empty() && found.ranks.size() <= held_up) {
        found.reasoning =
            rank_words(found.ranks) + " had not entered the collective that the others waited in";
        return found;
    }
    const auto size = static_cast<std::size_t>(job.size());
    if (held_up == 0 || size == held_up || size > 2 * held_up) return std::nullopt;
    found = {.state = "missing from the time-outs"};
    bool is_known = false;
    bool is_alive = false;
    for (int number = 0; number < job.size(); ++number) {
        const auto rank = ranks.find(number);
        if (rank != ranks.end() && is_held_up(rank->second)) continue;
        found.ranks.push_back(number);
        is_known |= rank != ranks.end();
        is_alive |= rank != ranks.end() && rank->second.ending == Ending::stopped;
    }
    const bool is_a_host = fill_one_host(job, found.ranks);
    const bool are_few = found.ranks.size() * kWaitersForEachMissing <= held_up;
    if (!are_few && !(is_a_host && !is_alive) && !(found.ranks.size() == 1 && (is_known || held_up > 1)))
        return std::nullopt;
    found.reasoning = fmt::format("{} other rank{} waited, and {} did not", held_up, held_up == 1 ? "" : "s",
                                  rank_words(found.ranks));
    if (is_alive && found.ranks.size() == 1) {
        found.why = FactValue("job.straggler=alive");
        found.reasoning += ", though it ran until the launcher stopped it";
    } else if (is_a_host && !is_alive && found.ranks.size() > 1) {
        found.why = FactValue("job.straggler=lost");
        found.reasoning += ": they are all the ranks of " + job.seats.at(found.ranks[0]).host;
    }
    return found;
}

std::optional<Stragglers> find_elsewhere(const Ranks& ranks) {
    using Key = std::tuple<std::int64_t, std::string_view, std::int64_t>;
    std::map<Key, std::vector<int>> by_collective;
    std::size_t total = 0;
    for (const auto& [number, rank] : ranks) {
        const Stand* stand = rank.stand;
        if (stand == nullptr || stand->kind != Stand::Kind::waiting || !is_held_up(rank)) continue;
        // Sends and receives are counted apart, and pair up only some ranks.
        if (stand->in_subgroup || stand->operation == "SEND" || stand->operation == "RECV")
            return std::nullopt;
        const bool sizes_must_agree = stand->operation == "ALLREDUCE" || stand->operation == "BROADCAST";
        by_collective[{stand->sequence, stand->operation, sizes_must_agree ? stand->elements : 0}].push_back(
            number);
        ++total;
    }
    if (by_collective.size() < 2) return std::nullopt;
    // Of equally large groups the one furthest on counts as the rest.
    auto most = by_collective.begin();
    for (auto group = most; group != by_collective.end(); ++group) {
        if (group->second.size() >= most->second.size()) most = group;
    }
    const auto odd = most == by_collective.begin() ? std::next(most) : by_collective.begin();
    const bool is_a_tie = total == 2 && std::get<0>(odd->first) == std::get<0>(most->first);
    const auto others = total - most->second.size();
    if (is_a_tie || (others > 1 && others * kWaitersForEachMissing > most->second.size()))
        return std::nullopt;
    const Stand& own = *ranks.at(odd->second[0]).stand;
    const Stand& usual = *ranks.at(most->second[0]).stand;
    const auto with_size = [&](const Stand& stand) {
        return collective_of(stand) + (collective_of(own) == collective_of(usual)
                                           ? fmt::format(" of {} elements", stand.elements)
                                           : "");
    };
    // A rank that is only behind may be held up by its link.
    const bool disagrees = own.sequence == usual.sequence;
    return Stragglers{odd->second, Ending::elsewhere, "waited in another collective, " + with_size(own),
                      fmt::format("{} waited in {}, and {} more in {}", rank_words(odd->second),
                                  with_size(own), most->second.size(), with_size(usual)),
                      disagrees ? FactValue("job.straggler=elsewhere") : "job.straggler=behind"};
}

// The ranks with the lowest measure, if at least half of all agree on a higher one.
std::vector<int> lagging(const std::map<int, std::int64_t>& measures, std::int64_t& usual) {
    std::map<std::int64_t, std::vector<int>> by_measure;
    for (const auto& [rank, measure] : measures) by_measure[measure].push_back(rank);
    if (by_measure.size() < 2) return {};
    for (auto group = std::next(by_measure.begin()); group != by_measure.end(); ++group) {
        usual = group->first;
        if (group->second.size() * 2 >= measures.size()) return by_measure.begin()->second;
    }
    return {};
}

}  // namespace

std::optional<Stragglers> find_stragglers(const Job& job, const Ranks& ranks) {
    auto elsewhere = find_elsewhere(ranks);
    if (elsewhere && elsewhere->why == FactValue("job.straggler=elsewhere")) return elsewhere;
    auto missing = find_missing(job, ranks);
    return missing ? missing : elsewhere;
}

std::optional<Stragglers> find_first_silent(const Present& present) {
    constexpr double kClockMargin = 5;
    std::map<int, std::int64_t> steps;
    std::map<int, std::int64_t> lines;
    std::map<int, std::pair<Moment, Moment>> clocks;  // first and last
    std::set<int> heard_to_the_end;
    for (const Process* process : present.processes) {
        if (!process->place.rank) continue;
        const int rank = *process->place.rank;
        if (process->heard_to_the_end) heard_to_the_end.insert(rank);
        if (process->step) steps[rank] = std::max(steps[rank], *process->step);
        if (process->lines > 0) lines[rank] += static_cast<std::int64_t>(process->lines);
        if (!process->last_clock) continue;
        auto& [first, last] =
            clocks.try_emplace(rank, *process->first_clock, *process->last_clock).first->second;
        first = std::min(first, *process->first_clock);
        last = std::max(last, *process->last_clock);
    }
    const auto is_cut_short = [&](const auto& measure) { return !heard_to_the_end.contains(measure.first); };
    std::erase_if(steps, is_cut_short);
    std::erase_if(clocks, is_cut_short);

    Stragglers found{.state = "fell silent first"};
    std::int64_t usual = 0;
    if (found.ranks = lagging(steps, usual); !found.ranks.empty()) {
        found.reasoning = fmt::format("{} stopped at step {}, and the others reached step {}",
                                      rank_words(found.ranks), steps[found.ranks[0]], usual);
        return found;
    }
    // Rank 0 often prints more than the rest, so it takes three to tell.
    if (found.ranks = lagging(lines, usual);
        lines.size() > 2 && !found.ranks.empty() && found.ranks.size() * 2 < lines.size()) {
        found.reasoning = fmt::format("{} printed {} lines, and the others {}", rank_words(found.ranks),
                                      lines[found.ranks[0]], usual);
        return found;
    }
    // Ranks start together, so the time from each one's first line is free of the nodes' skew.
    std::vector<std::pair<double, int>> spans;
    for (const auto& [rank, clock] : clocks) {
        if (clock.first < clock.second) spans.emplace_back(seconds_between(clock.first, clock.second), rank);
    }
    std::sort(spans.begin(), spans.end());
    if (spans.size() < 2) return std::nullopt;
    const double lead = spans[1].first - spans[0].first;
    if (lead < kClockMargin + spans.back().first - spans[1].first) return std::nullopt;
    found.ranks = {spans[0].second};
    found.reasoning =
        fmt::format("{} fell silent {:.0f} seconds before any other", rank_words(found.ranks), lead);
    return found;
}

}  // namespace cuwhy::reason
