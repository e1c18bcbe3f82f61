#include "reason/timeline/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reason/priors.hpp"
#include "util/signals.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostCollectivesShown = 3;

Ending ending_of(const Rank& rank) {
    const auto effect = rank.error != nullptr ? rank.error->effect : Effect::aside;
    const bool is_idle = rank.stand != nullptr && rank.stand->kind != Stand::Kind::waiting;
    if (effect == Effect::own) return Ending::failed;
    if (effect == Effect::cut_off) return Ending::cut_off;
    if (effect == Effect::waited && !is_idle) return Ending::waited;
    if (rank.exit == nullptr || is_idle) return Ending::unknown;
    if (rank.exit->stopped) return Ending::stopped;
    return is_sudden(*rank.exit) ? Ending::killed : Ending::exited;
}

// A rank's own error outranks the loss of a peer, which NCCL may report first, but not a time-out.
bool replaces(const Reading& later, const Reading& first) {
    if (later.effect != Effect::own) return false;
    if (first.effect == Effect::cut_off) return later.signature != nullptr;
    if (first.effect == Effect::waited) return !later.symptom->place.same_document(first.symptom->place);
    if (later.signature == nullptr) return false;
    return first.signature == nullptr || specificity(*later.signature) > 2 * specificity(*first.signature);
}

}  // namespace

bool is_sudden(const Exit& exit) {
    // An abort follows a message, which may have gone elsewhere.
    constexpr int kAbortStatus = -6;
    return !exit.stopped && exit.status <= 0 && exit.status != kAbortStatus;
}

std::string state_of(const Rank& rank, bool name_collective) {
    switch (rank.ending) {
        case Ending::failed:
            return rank.error->signature != nullptr ? std::string(rank.error->signature->says)
                                                    : "raised " + kind_of(*rank.error);
        case Ending::killed:
        case Ending::exited:
            if (rank.exit->status > 0) return fmt::format("exited with status {}", rank.exit->status);
            return rank.exit->status == 0 ? "died without a word"
                                          : "died of " + signal_name(-rank.exit->status);
        case Ending::cut_off:
            return "lost a peer";
        case Ending::waited:
            return name_collective && rank.stand != nullptr
                       ? "waited for a peer in " + collective_of(*rank.stand)
                       : "waited for a peer";
        case Ending::stopped:
            return "stopped by the launcher";
        default:
            return "printed no error";
    }
}

std::string collective_of(const Stand& stand) {
    return fmt::format("{} {}", stand.operation, stand.sequence);
}

Ranks ranks_of(const Job& job, const Present& present) {
    Ranks ranks;
    for (const auto& [number, seat] : job.seats) ranks.try_emplace(ranks.end(), number);
    for (const auto& reading : present.readings) {
        const bool ends_a_rank = reading.effect == Effect::own || is_fallout(reading);
        if (!reading.symptom->place.rank || !ends_a_rank) continue;
        Rank& rank = ranks[*reading.symptom->place.rank];
        if (rank.error == nullptr || replaces(reading, *rank.error)) rank.error = &reading;
    }
    for (const Exit* exit : present.exits) {
        if (exit->place.rank && ranks[*exit->place.rank].exit == nullptr)
            ranks[*exit->place.rank].exit = exit;
    }
    std::set<std::string> collectives;
    for (const Stand* stand : present.stands) {
        if (!stand->place.rank) continue;
        const Stand*& known = ranks[*stand->place.rank].stand;
        if (known == nullptr || stand->kind < known->kind) known = stand;
        if (stand->kind == Stand::Kind::waiting) collectives.insert(collective_of(*known));
    }
    for (auto& [number, rank] : ranks) {
        rank.ending = ending_of(rank);
        rank.state = state_of(rank, collectives.size() > 1 && collectives.size() <= kMostCollectivesShown);
    }
    return ranks;
}

std::vector<RankGroup> fold_ranks(const Ranks& ranks, std::optional<int> first) {
    std::map<std::pair<Ending, std::string_view>, RankGroup> alike;
    for (const auto& [number, rank] : ranks) {
        RankGroup& group = alike[{rank.ending, rank.state}];
        group.ranks.push_back(number);
        group.first_failure |= first == number;
    }
    std::vector<RankGroup> groups;
    for (auto& [key, group] : alike) {
        group.state = key.second;
        groups.push_back(std::move(group));
    }
    std::stable_partition(groups.begin(), groups.end(),
                          [](const RankGroup& group) { return group.first_failure; });
    return groups;
}

}  // namespace cuwhy::reason
