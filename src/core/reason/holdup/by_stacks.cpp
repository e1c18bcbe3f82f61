// Which processes the others wait for, by where each is.
#include <fmt/core.h>

#include <set>

#include "reason/holdup/cast.hpp"
#include "reason/holdup/holdup.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using Doing = Sighting::Doing;
using Pace = CallStack::Pace;

constexpr std::size_t kMostGroupsInASentence = 3;

template <typename Test>
Sightings those(const Sightings& sightings, Test test) {
    Sightings chosen;
    std::ranges::copy_if(sightings, std::back_inserter(chosen),
                         [&](const Sighting* one) { return test(*one); });
    return chosen;
}

Sightings without(const Sightings& all, const Sightings& some) {
    const std::set<const Sighting*> gone(some.begin(), some.end());
    return those(all, [&](const Sighting& one) { return !gone.contains(&one); });
}

bool moves(const Sighting& one) {
    return one.pace() == Pace::moving;
}

bool is_in_collective(const Sighting& one) {
    return one.doing == Doing::in_collective;
}

bool may_wait(const Sighting& one) {
    return one.may_wait();
}

bool is_plainly_not_waiting(const Sighting& one) {
    return one.doing == Doing::loading || one.pace() == Pace::stopped;
}

// A rank that waits for its GPU spins, at a line that may show nothing of it.
bool may_spin(const Sighting& one) {
    return !one.stack->uses_gloo && (one.pace() == Pace::unknown || one.pace() == Pace::busy);
}

bool is_at_work(const Sighting& one) {
    return moves(one) || one.pace() == Pace::working || (one.pace() == Pace::busy && !one.may_wait());
}

// One look cannot tell a hang from a moment of a job that works.
bool has_stayed(const Sighting& one) {
    return one.pace() >= Pace::stuck || one.stack->kind == CallStack::Kind::time_out;
}

bool polls(const Sighting& one) {
    return one.pace() == Pace::polling;
}

bool may_yet_arrive(const Sighting& one) {
    return polls(one) || (is_at_work(one) && !may_spin(one));
}

struct Odd {
    Sightings sightings;
    FactValue why = "job.straggler=behind";
};

Odd find_odd(const Sightings& peers) {
    const auto waiting = those(peers, may_wait);
    const auto outside = without(peers, waiting);
    const auto plain = those(outside, is_plainly_not_waiting);
    const auto at_rest = without(outside, those(outside, may_spin));
    if (!waiting.empty() && !plain.empty()) return {plain, "job.straggler=outside"};
    if (!at_rest.empty() && at_rest.size() <= waiting.size()) return {at_rest, "job.straggler=outside"};
    if (!outside.empty() && outside.size() < waiting.size()) return {outside};
    if (!those(waiting, is_in_collective).empty() && !those(outside, may_yet_arrive).empty())
        return {at_rest};

    // Under NCCL, ranks at different calls may all wait behind one that the network holds up.
    const bool all_wait_at_their_calls =
        outside.empty() &&
        std::ranges::all_of(peers, [](const Sighting* one) { return one->stack->uses_gloo; });
    const FactValue why =
        all_wait_at_their_calls ? FactValue("job.straggler=elsewhere") : "job.straggler=behind";
    const auto transferring =
        those(peers, [](const Sighting& one) { return one.doing == Doing::transferring; });
    if (!transferring.empty() && without(peers, transferring) == those(peers, is_in_collective) &&
        transferring.size() < peers.size())
        return {transferring, why};
    const auto groups = group_by_place(peers);
    if (groups.size() < 2 || groups.front().size() * 2 <= peers.size()) return {};
    return {without(peers, groups.front()), groups.size() == 2 ? why : "job.straggler=behind"};
}

// "rank 1 is in `f`, a.py:3; ranks 2-3 are at a.py:9"
std::string tell_where(const Sightings& sightings) {
    const auto groups = group_by_place(sightings);
    std::vector<std::string> clauses;
    for (std::size_t index = 0; index < std::min(groups.size(), kMostGroupsInASentence); ++index) {
        const auto& group = groups[index];
        clauses.push_back(fmt::format("{} {} {}", who_of(group), group.size() == 1 ? "is" : "are",
                                      whereabouts(*group.front())));
    }
    if (groups.size() > clauses.size()) clauses.emplace_back("more are elsewhere");
    return join(clauses, "; ");
}

// "ranks 0-1 wait for it in `all_reduce`"
std::string tell_who_waits(const Sightings& rest, const Sightings& odd) {
    const auto calls_alike = [&](const Sighting* one) {
        return one->call != nullptr && one->may_wait() && one->call->function == rest.front()->call->function;
    };
    if (rest.front()->call == nullptr || !std::ranges::all_of(rest, calls_alike)) return tell_where(rest);
    return fmt::format("{} wait{} for {} in `{}`", who_of(rest), rest.size() == 1 ? "s" : "",
                       odd.size() == 1 ? "it" : "them", rest.front()->call->function);
}

// If none of them is at work itself, their loaders' workers are.
std::string tell_who_works(const Sightings& odd) {
    const auto working = those(odd, is_at_work);
    if (working.empty() || working == odd) return ", still at work, so perhaps only slow; ";
    return fmt::format("; {} {} still at work, so the job is perhaps only slow; ", who_of(working),
                       working.size() == 1 ? "is" : "are");
}

std::vector<int> numbers_of(const Sightings& sightings) {
    return sightings.empty() ? std::vector<int>{} : group_of(sightings, false).ranks;
}

class StackComparison {
public:
    StackComparison(const std::vector<CallStack>& stacks, bool known_silent)
        : cast_(stacks), known_silent_(known_silent) {}

    Holdup conclude(int world_size) {
        const Sightings& peers = cast_.peers;
        const auto still = without(peers, those(peers, moves));
        if (!peers.empty() && (still.empty() || !those(those(peers, may_wait), moves).empty())) {
            holdup_.kind = Holdup::Kind::goes_on;
            holdup_.notes.emplace_back(
                "the job moved on between two looks at it, so it is at work, or only slow");
        } else if (auto odd = find_odd(peers); !odd.sightings.empty()) {
            blame_ranks(odd);
        } else if (auto workers = cast_.workers_of(peers); !workers.empty()) {
            blame_workers(workers);
        } else if (peers.size() > 1 && !those(peers, is_in_collective).empty()) {
            blame_nobody(world_size);
        }
        if (holdup_.kind >= Holdup::Kind::all_wait && those(peers, has_stayed).empty())
            holdup_.notes.emplace_back(
                "one look cannot tell a hang from a moment of a job that works: a second dump of "
                "the same processes shows whether they move");
        if (!peers.empty() && peers.front()->stack->uses_gloo) holdup_.backend = "gloo";
        for (const bool is_odd : {true, false}) {
            for (const auto* part : {&cast_.peers, &cast_.others}) {
                const auto shown =
                    those(*part, [](const Sighting& one) { return one.doing != Doing::unread; });
                const auto usual = without(shown, odd_);
                for (const auto& group : group_by_place(is_odd ? without(shown, usual) : usual))
                    holdup_.groups.push_back(group_of(group, is_odd));
            }
        }
        return std::move(holdup_);
    }

private:
    void blame_ranks(const Odd& odd) {
        const auto rest = without(cast_.peers, odd.sightings);
        const auto workers = cast_.workers_of(odd.sightings);
        odd_ = odd.sightings;
        odd_.insert(odd_.end(), workers.begin(), workers.end());
        const bool is_slow = !those(odd_, is_at_work).empty();
        // What it polls for may yet come.
        const bool may_go_on = is_slow || !those(odd_, polls).empty();
        const bool was_watched = those(cast_.peers, has_stayed).size() == cast_.peers.size();
        const bool may_wait_together =
            odd.why == FactValue("job.straggler=behind") && !those(odd_, is_in_collective).empty();
        holdup_ = {.kind = is_slow ? Holdup::Kind::own_work : Holdup::Kind::apart,
                   .odd_ranks = numbers_of(odd.sightings),
                   .waiting_ranks = numbers_of(rest),
                   .odd_state = odd.why == FactValue("job.straggler=outside")
                                    ? "never entered the collective"
                                    : "at another place than the rest",
                   .why = was_watched && !may_go_on ? odd.why : "job.straggler=behind",
                   .place = (*std::ranges::min_element(odd.sightings, {}, &Sighting::rank))->stack->place,
                   .finding = tell_where(odd_) + (is_slow ? tell_who_works(odd.sightings) : "; ") +
                              (may_wait_together ? tell_where(rest) : tell_who_waits(rest, odd.sightings))};
        if (holdup_.odd_ranks.empty()) holdup_.place.rank.reset();
        // In a job with long steps, one rank is often ahead of the rest for seconds.
        const bool is_plain = holdup_.why != FactValue("job.straggler=behind") || !was_watched ||
                              !those(cast_.peers, is_in_collective).empty();
        // Those that seem to spin for their GPUs may be computing, on their way to the same collective.
        const bool may_be_first = may_wait_together && !those(rest, is_at_work).empty();
        holdup_.is_settled = known_silent_ || (is_plain && !may_go_on && !may_be_first);
    }

    void blame_workers(const Sightings& workers) {
        const auto loading =
            those(cast_.peers, [](const Sighting& one) { return one.doing == Doing::loading; });
        const auto stuck = those(workers, [](const Sighting& one) { return one.pace() == Pace::stuck; });
        odd_ = stuck.empty() ? workers : stuck;
        holdup_ = {.kind = Holdup::Kind::own_work,
                   .place = odd_.front()->stack->place,
                   .finding = tell_where(odd_) + "; " + tell_where(loading),
                   .is_settled = known_silent_ || !stuck.empty()};
    }

    void blame_nobody(int world_size) {
        const Sightings& peers = cast_.peers;
        const bool are_alike = group_by_place(peers).size() == 1;
        const auto unseen = world_size - std::ssize(peers);
        if (are_alike && (unseen > 0 || peers.front()->stack->kind == CallStack::Kind::time_out)) {
            if (unseen > 0 && peers.front()->stack->kind == CallStack::Kind::look)
                holdup_.notes.push_back(fmt::format(
                    "the stacks of {} of the {} ranks are missing, and those may be the ones to look at",
                    unseen, world_size));
            return;
        }
        holdup_ = {.kind = are_alike ? Holdup::Kind::all_wait : Holdup::Kind::apart,
                   .waiting_ranks = numbers_of(those(peers, is_in_collective)),
                   .place = peers.front()->stack->place,
                   .finding = tell_where(peers)};
        holdup_.is_settled = known_silent_ || those(peers, is_at_work).empty();
        holdup_.place.rank.reset();
    }

    Cast cast_;
    bool known_silent_;
    Sightings odd_;
    Holdup holdup_;
};

}  // namespace

Holdup holdup_by_stacks(const std::vector<CallStack>& stacks, int world_size, bool known_silent) {
    return StackComparison(stacks, known_silent).conclude(world_size);
}

}  // namespace cuwhy::reason
