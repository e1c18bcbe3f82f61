// Which ranks the others wait for, by the flight recorder. Waits form chains through the process groups,
// and the guilty are where those end.
#include <fmt/core.h>

#include "reason/holdup/holdup.hpp"
#include "reason/holdup/recorded_waits.hpp"
#include "reason/holdup/stack_groups.hpp"
#include "setup/frames.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostBlamedUnheard = 2;

std::string names_of(const RankSet& ranks) {
    return name_ranks({ranks.begin(), ranks.end()});
}

std::string name_call(const RecordedCall& call, const ProcessGroup& group) {
    const bool is_named =
        !group.description.empty() && group.description != "default_pg" && group.description != "undefined";
    return fmt::format("`{}` number {}{}", call.operation, call.sequence,
                       is_named ? " of " + group.description : "");
}

class RecorderVerdict {
public:
    explicit RecorderVerdict(const RecordedWaits& seen) : seen_(seen) {}

    Holdup conclude() {
        if (seen_.records.empty()) return {};
        if (!seen_.stale.empty())
            holdup_.notes.push_back("dumps of " + names_of(seen_.stale) +
                                    " are over an hour older than the rest, and were left out");
        if (seen_.waiting.empty()) {
            holdup_.notes.push_back(fmt::format(
                "no collective is pending in the flight recorder's {}",
                seen_.records.size() == 1 ? "dump" : fmt::format("{} dumps", seen_.records.size())));
            return std::move(holdup_);
        }
        if (!blame_mismatch() && !blame_ends_of_chains() && !blame_unheard() && !blame_other_groups() &&
            !blame_unlisted())
            blame_nobody();
        holdup_.backend = seen_.records.at(*seen_.waiting.begin())->backend;
        holdup_.odd_ranks.assign(odd_.begin(), odd_.end());
        std::ranges::set_difference(seen_.waiting, odd_, std::back_inserter(holdup_.waiting_ranks));
        const auto first = seen_.records.find(odd_.empty() ? *seen_.waiting.begin() : *odd_.begin());
        holdup_.place = (first != seen_.records.end() ? first : seen_.records.begin())->second->place;
        holdup_.place.rank = odd_.empty() ? std::nullopt : std::optional(*odd_.begin());
        add_groups();
        return std::move(holdup_);
    }

private:
    bool blame(FactValue why, std::string state, std::string finding) {
        holdup_.kind = Holdup::Kind::apart;
        holdup_.why = why;
        holdup_.odd_state = std::move(state);
        holdup_.finding = std::move(finding);
        return true;
    }

    bool blame_mismatch() {
        const auto found =
            std::ranges::find_if(seen_.by_size, [](const Wait* wait) { return wait->calls.size() > 1; });
        if (found == seen_.by_size.end()) return false;
        const Wait& wait = **found;
        const auto by_count = [](const auto& call) { return call.second.size(); };
        const auto usual = std::ranges::max_element(wait.calls, {}, by_count);
        const bool is_a_tie = std::ranges::count(wait.calls, usual->second.size(), by_count) > 1;
        std::vector<std::string> clauses;
        const auto tell = [&](const auto& call) {
            const auto& [operation, input] = call.first;
            clauses.push_back(fmt::format("{} called `{}`{}", names_of(call.second), operation,
                                          input.empty() ? "" : " with " + input));
        };
        for (const auto& call : wait.calls) {
            if (&call == &*usual) continue;
            if (!is_a_tie) odd_.insert(call.second.begin(), call.second.end());
            if (clauses.size() < 2) tell(call);
        }
        tell(*usual);
        return blame("job.straggler=elsewhere", "entered another collective than the rest",
                     fmt::format("as collective number {}, {}", wait.call.sequence, join(clauses, "; ")));
    }

    // Those that wait for nobody, and those whose GPU did not finish what the other members' did.
    bool blame_ends_of_chains() {
        RankSet idle;
        RankSet stalled;
        const Wait* missed = nullptr;
        const Wait* unfinished = nullptr;
        const auto is_idle = [&](int rank) {
            return seen_.records.contains(rank) && !seen_.waiting.contains(rank);
        };
        for (const Wait* wait : seen_.by_size) {
            std::ranges::copy_if(wait->absent, std::inserter(idle, idle.end()), is_idle);
            if (missed == nullptr && !idle.empty()) missed = wait;
            // One end of these can finish long before the others.
            const bool has_a_root =
                contains(" broadcast reduce scatter gather ", " " + wait->call.operation + " ");
            if (has_a_root || wait->finished.size() < wait->waiting.size() || !wait->absent.empty() ||
                !wait->unheard.empty())
                continue;
            stalled.insert(wait->waiting.begin(), wait->waiting.end());
            if (unfinished == nullptr) unfinished = wait;
        }
        if (unfinished != nullptr) {
            odd_ = stalled;
            holdup_.notes.emplace_back(
                "a GPU that leaves undone what its peers completed has met an error or hangs, "
                "so see those ranks' logs and their nodes' Xids");
            return blame(
                "job.straggler=stalled", "did not finish a collective that the others did",
                fmt::format("{} did not finish a collective that the other members finished, such as {}; "
                            "the rest of the job waits behind that",
                            names_of(odd_), name_call(unfinished->call, *unfinished->group)));
        }
        std::ranges::copy_if(seen_.awaited_peers, std::inserter(idle, idle.end()), is_idle);
        if (idle.empty()) return false;
        odd_ = idle;
        const auto what = missed != nullptr && std::ranges::includes(missed->absent, idle)
                              ? fmt::format("{}, in which {} wait{}", name_call(missed->call, *missed->group),
                                            names_of(missed->waiting), missed->waiting.size() == 1 ? "s" : "")
                              : "the collectives in which other ranks wait";
        return blame("job.straggler=alive", "never entered the collective",
                     names_of(odd_) + " never entered " + what);
    }

    // Dumps are missing because their ranks died, or because they lie on other nodes.
    bool blame_unheard() {
        RankSet unheard;
        for (const Wait* wait : seen_.by_size) unheard.insert(wait->unheard.begin(), wait->unheard.end());
        std::ranges::copy_if(seen_.awaited_peers, std::inserter(unheard, unheard.end()),
                             [&](int rank) { return !seen_.records.contains(rank); });
        if (unheard.empty()) return false;
        holdup_.kind = Holdup::Kind::partial;
        holdup_.finding =
            fmt::format("{} left no dump, and {} wait", names_of(unheard), names_of(seen_.waiting));
        holdup_.notes.emplace_back(
            "gather the dumps of every node; a rank that wrote none has probably died");
        if (unheard.size() > kMostBlamedUnheard || unheard.size() >= seen_.records.size()) return true;
        odd_ = unheard;
        holdup_.odd_state = "left no dump";
        holdup_.why = FactValue("job.straggler=behind");
        return true;
    }

    // PyTorch 2.8 does not list the members of Gloo's groups.
    bool blame_unlisted() {
        if (std::ranges::none_of(seen_.by_size,
                                 [](const Wait* wait) { return wait->group->members.empty(); }))
            return false;
        RankSet idle;
        for (const auto& [rank, record] : seen_.records) {
            if (!seen_.waiting.contains(rank)) idle.insert(rank);
        }
        if (!idle.empty() && idle.size() <= seen_.waiting.size()) {
            odd_ = idle;
            return blame("job.straggler=behind", "in no collective",
                         fmt::format("{} had no collective pending, while {} waited", names_of(idle),
                                     names_of(seen_.waiting)));
        }
        holdup_.kind = Holdup::Kind::partial;
        holdup_.finding = names_of(seen_.waiting) + " wait, in groups whose members the dumps do not list";
        return true;
    }

    // Each waits in a group for a rank that waits in another.
    bool blame_other_groups() {
        const auto found =
            std::ranges::find_if(seen_.by_size, [](const Wait* wait) { return !wait->absent.empty(); });
        if (found == seen_.by_size.end()) return false;
        const Wait& wait = **found;
        const auto transfers = [&](int rank) {
            return seen_.records.at(rank)->position && seen_.records.at(rank)->position->is_transfer;
        };
        if (wait.absent.size() < wait.waiting.size() || std::ranges::all_of(wait.absent, transfers))
            odd_ = wait.absent;
        return blame(
            "job.straggler=elsewhere", "waits somewhere else",
            fmt::format(
                "{} never entered {}, because of a wait in a send, a receive or another group; {} did",
                names_of(wait.absent), name_call(wait.call, *wait.group), names_of(wait.waiting)));
    }

    void blame_nobody() {
        holdup_.kind = Holdup::Kind::all_wait;
        holdup_.finding =
            seen_.by_size.empty()
                ? names_of(seen_.waiting) + " wait in sends and receives"
                : fmt::format("every member entered {}, and {} did not finish it",
                              name_call(seen_.by_size.front()->call, *seen_.by_size.front()->group),
                              names_of(seen_.by_size.front()->waiting));
    }

    void add_groups() {
        std::map<std::tuple<bool, std::string>, StackGroup> alike;
        for (const auto& [rank, record] : seen_.records) {
            const bool is_odd = odd_.contains(rank);
            if (!record->position || (!is_odd && !seen_.waiting.contains(rank))) continue;
            const auto& [state, group, call, is_transfer, peer, frames] = *record->position;
            const auto words =
                (seen_.waiting.contains(rank) ? "" : "last seen ") + whereabouts(call.operation, frames);
            auto& found = alike[{!is_odd, words}];
            if (found.ranks.empty()) found = {.frames = frames, .state = words, .odd = is_odd};
            found.ranks.push_back(rank);
        }
        for (auto& [key, group] : alike) {
            group.who = name_ranks(group.ranks);
            // The last collective that it did enter is not where it is now.
            const Frame* own =
                seen_.waiting.contains(group.ranks.front()) ? users_frame(group.frames) : nullptr;
            if (own != nullptr) group.user_frame = *own;
            holdup_.groups.push_back(std::move(group));
        }
    }

    const RecordedWaits& seen_;
    RankSet odd_;
    Holdup holdup_;
};

}  // namespace

Holdup holdup_by_recorder(const std::vector<std::shared_ptr<const FlightRecord>>& records) {
    return RecorderVerdict(RecordedWaits(records)).conclude();
}

}  // namespace cuwhy::reason
