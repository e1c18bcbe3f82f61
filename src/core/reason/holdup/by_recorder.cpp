// Which ranks the others wait for, by the flight recorder. Waits form chains through the process groups,
// and the guilty are where those end.
#include <fmt/core.h>

#include <set>

#include "reason/holdup/holdup.hpp"
#include "reason/holdup/stack_groups.hpp"
#include "setup/frames.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using State = FlightRecord::Position::State;
using RankSet = std::set<int>;

// Ranks stop within seconds of one another, so an older dump is an earlier job's, under the same name.
constexpr std::int64_t kSecondsOfOneStop = 3600;
constexpr std::size_t kMostBlamedUnheard = 2;
constexpr std::size_t kMostMembers = 1 << 20;

struct Group {
    std::string description;
    std::vector<int> members;
    std::map<int, const RecordedGroup*> parts;  // by rank
};

// One collective that somebody waits in.
struct Wait {
    const Group* group = nullptr;
    RecordedCall call;
    RankSet waiting;
    RankSet absent;                                                // they have not entered it
    RankSet unheard;                                               // they left no dump
    RankSet finished;                                              // they are past it
    std::map<std::pair<std::string, std::string>, RankSet> calls;  // by operation and input
    bool is_sure = false;                                          // a rank says that it is unfinished
};

std::string names_of(const RankSet& ranks) {
    return name_ranks({ranks.begin(), ranks.end()});
}

std::string name_call(const RecordedCall& call, const Group& group) {
    const bool is_named =
        !group.description.empty() && group.description != "default_pg" && group.description != "undefined";
    return fmt::format("`{}` number {}{}", call.operation, call.sequence,
                       is_named ? " of " + group.description : "");
}

class Recorders {
public:
    explicit Recorders(const std::vector<std::shared_ptr<const FlightRecord>>& records) {
        choose_records(records);
        for (const auto& [rank, record] : records_) {
            for (const auto& part : record->groups) join_group(rank, part);
        }
        for (const auto& [rank, record] : records_) note_position(rank, *record);
        for (auto& [key, wait] : waits_) survey(wait);
        // A retired call was a wait only if the ranks disagree on it.
        std::erase_if(waits_, [](const auto& one) {
            return !one.second.is_sure && one.second.absent.empty() && one.second.calls.size() < 2;
        });
        for (const auto& [key, wait] : waits_) {
            waiting_.insert(wait.waiting.begin(), wait.waiting.end());
            by_size_.push_back(&wait);
        }
        std::ranges::stable_sort(by_size_, std::greater{},
                                 [](const Wait* wait) { return wait->waiting.size(); });
    }

    Holdup conclude() {
        if (records_.empty()) return {};
        if (waiting_.empty()) {
            holdup_.notes.push_back(
                fmt::format("no collective is pending in the flight recorder's {}",
                            records_.size() == 1 ? "dump" : fmt::format("{} dumps", records_.size())));
            return std::move(holdup_);
        }
        if (!blame_mismatch() && !blame_ends_of_chains() && !blame_unheard() && !blame_other_groups() &&
            !blame_unlisted())
            blame_nobody();
        holdup_.backend = records_.at(*waiting_.begin())->backend;
        holdup_.odd_ranks.assign(odd_.begin(), odd_.end());
        std::ranges::set_difference(waiting_, odd_, std::back_inserter(holdup_.waiting_ranks));
        const auto first = records_.find(odd_.empty() ? *waiting_.begin() : *odd_.begin());
        holdup_.place = (first != records_.end() ? first : records_.begin())->second->place;
        holdup_.place.rank = odd_.empty() ? std::nullopt : std::optional(*odd_.begin());
        add_groups();
        return std::move(holdup_);
    }

private:
    void choose_records(const std::vector<std::shared_ptr<const FlightRecord>>& records) {
        std::int64_t newest = 0;
        for (const auto& record : records) newest = std::max(newest, record->last_second);
        RankSet stale;
        for (const auto& record : records) {
            if (record->last_second > 0 && record->last_second < newest - kSecondsOfOneStop) {
                stale.insert(*record->place.rank);
                continue;
            }
            // Of a pickle and JSON of one moment, only the pickle has frames.
            const auto worth = [](const FlightRecord& one) {
                return std::pair(one.last_second, one.position && !one.position->frames.empty());
            };
            const FlightRecord*& known = records_[*record->place.rank];
            if (known == nullptr || worth(*record) > worth(*known)) known = record.get();
        }
        if (!stale.empty())
            holdup_.notes.push_back("dumps of " + names_of(stale) +
                                    " are over an hour older than the rest, and were left out");
    }

    // Groups that a split makes can share a name.
    static std::pair<std::string_view, int> key_of(const RecordedGroup& part) {
        return {part.name, part.members.empty() ? -1 : part.members.front().first};
    }

    void join_group(int rank, const RecordedGroup& part) {
        Group& group = groups_[key_of(part)];
        if (group.parts.empty()) {
            group.description = part.description;
            for (const auto& run : part.members) {
                for (int index = 0; index < run.count && members_ < kMostMembers; ++index, ++members_)
                    group.members.push_back(run.first + index * run.stride);
            }
        }
        group.parts[rank] = &part;
    }

    void note_position(int rank, const FlightRecord& record) {
        const auto& position = record.position;
        if (!position || position->state == State::completed) return;
        const Group& group = groups_.at(key_of(record.groups[position->group]));
        if (!position->is_transfer) {
            Wait& wait = waits_[{key_of(record.groups[position->group]), position->call.sequence}];
            if (wait.waiting.empty()) wait = {&group, position->call};
            wait.waiting.insert(rank);
            wait.is_sure |= position->state == State::unfinished;
        } else if (position->state == State::unfinished) {
            waiting_.insert(rank);
            if (position->peer && *position->peer < std::ssize(group.members))
                awaited_peers_.insert(group.members[*position->peer]);
        }
    }

    void survey(Wait& wait) const {
        const auto sequence = wait.call.sequence;
        for (const int member : wait.group->members) {
            if (!wait.group->parts.contains(member))
                (records_.contains(member) ? wait.absent : wait.unheard).insert(member);
        }
        for (const auto& [rank, part] : wait.group->parts) {
            if (part->entered < sequence) wait.absent.insert(rank);
            if (part->finished >= sequence) wait.finished.insert(rank);
            const auto call = std::ranges::find(part->calls, sequence, &RecordedCall::sequence);
            if (call != part->calls.end()) wait.calls[{call->operation, call->input}].insert(rank);
        }
    }

    bool blame(FactValue why, std::string state, std::string finding) {
        holdup_.kind = Holdup::Kind::apart;
        holdup_.why = why;
        holdup_.odd_state = std::move(state);
        holdup_.finding = std::move(finding);
        return true;
    }

    bool blame_mismatch() {
        const auto found =
            std::ranges::find_if(by_size_, [](const Wait* wait) { return wait->calls.size() > 1; });
        if (found == by_size_.end()) return false;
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
        const auto is_idle = [&](int rank) { return records_.contains(rank) && !waiting_.contains(rank); };
        for (const Wait* wait : by_size_) {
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
        std::ranges::copy_if(awaited_peers_, std::inserter(idle, idle.end()), is_idle);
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
        for (const Wait* wait : by_size_) unheard.insert(wait->unheard.begin(), wait->unheard.end());
        std::ranges::copy_if(awaited_peers_, std::inserter(unheard, unheard.end()),
                             [&](int rank) { return !records_.contains(rank); });
        if (unheard.empty()) return false;
        holdup_.kind = Holdup::Kind::partial;
        holdup_.finding = fmt::format("{} left no dump, and {} wait", names_of(unheard), names_of(waiting_));
        holdup_.notes.emplace_back(
            "gather the dumps of every node; a rank that wrote none has probably died");
        if (unheard.size() > kMostBlamedUnheard || unheard.size() >= records_.size()) return true;
        odd_ = unheard;
        holdup_.odd_state = "left no dump";
        holdup_.why = FactValue("job.straggler=behind");
        return true;
    }

    // PyTorch 2.8 does not list the members of Gloo's groups.
    bool blame_unlisted() {
        if (std::ranges::none_of(by_size_, [](const Wait* wait) { return wait->group->members.empty(); }))
            return false;
        RankSet idle;
        for (const auto& [rank, record] : records_) {
            if (!waiting_.contains(rank)) idle.insert(rank);
        }
        if (!idle.empty() && idle.size() <= waiting_.size()) {
            odd_ = idle;
            return blame("job.straggler=behind", "in no collective",
                         fmt::format("{} had no collective pending, while {} waited", names_of(idle),
                                     names_of(waiting_)));
        }
        holdup_.kind = Holdup::Kind::partial;
        holdup_.finding = names_of(waiting_) + " wait, in groups whose members the dumps do not list";
        return true;
    }

    // Each waits in a group for a rank that waits in another.
    bool blame_other_groups() {
        const auto found =
            std::ranges::find_if(by_size_, [](const Wait* wait) { return !wait->absent.empty(); });
        if (found == by_size_.end()) return false;
        const Wait& wait = **found;
        const auto transfers = [&](int rank) {
            return records_.at(rank)->position && records_.at(rank)->position->is_transfer;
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
        holdup_.finding = by_size_.empty()
                              ? names_of(waiting_) + " wait in sends and receives"
                              : fmt::format("every member entered {}, and {} did not finish it",
                                            name_call(by_size_.front()->call, *by_size_.front()->group),
                                            names_of(by_size_.front()->waiting));
    }

    void add_groups() {
        std::map<std::tuple<bool, std::string>, StackGroup> alike;
        for (const auto& [rank, record] : records_) {
            const bool is_odd = odd_.contains(rank);
            if (!record->position || (!is_odd && !waiting_.contains(rank))) continue;
            const auto& [state, group, call, is_transfer, peer, frames] = *record->position;
            const auto words =
                (waiting_.contains(rank) ? "" : "last seen ") + whereabouts(call.operation, frames);
            auto& found = alike[{!is_odd, words}];
            if (found.ranks.empty()) found = {.frames = frames, .state = words, .odd = is_odd};
            found.ranks.push_back(rank);
        }
        for (auto& [key, group] : alike) {
            group.who = name_ranks(group.ranks);
            // The last collective that it did enter is not where it is now.
            const Frame* own = waiting_.contains(group.ranks.front()) ? users_frame(group.frames) : nullptr;
            if (own != nullptr) group.user_frame = *own;
            holdup_.groups.push_back(std::move(group));
        }
    }

    using GroupKey = std::pair<std::string_view, int>;

    std::map<int, const FlightRecord*> records_;
    std::map<GroupKey, Group> groups_;
    std::size_t members_ = 0;
    std::map<std::pair<GroupKey, std::int64_t>, Wait> waits_;
    std::vector<const Wait*> by_size_;
    RankSet waiting_;
    RankSet awaited_peers_;  // of sends and receives
    RankSet odd_;
    Holdup holdup_;
};

}  // namespace

Holdup holdup_by_recorder(const std::vector<std::shared_ptr<const FlightRecord>>& records) {
    return Recorders(records).conclude();
}

}  // namespace cuwhy::reason
