#include "reason/holdup/holdup.hpp"

#include <set>

#include "knowledge/stack_roles.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

// The reader keeps the frames of only some of the ranks that print the same traceback.
std::vector<CallStack> stacks_of_time_outs(const Present& present) {
    std::map<std::size_t, const Symptom*> traced;
    for (const auto& reading : present.readings) {
        if (!reading.symptom->frames.empty()) traced.emplace(reading.symptom->trace, reading.symptom);
    }
    std::set<int> ranks;
    std::vector<CallStack> stacks;
    for (const auto& reading : present.readings) {
        const Symptom& symptom = *reading.symptom;
        const auto whole = traced.find(symptom.trace);
        if (is_fallout(reading) && whole != traced.end() && symptom.place.rank &&
            ranks.insert(*symptom.place.rank).second)
            stacks.push_back({.kind = CallStack::Kind::time_out,
                              .place = symptom.place,
                              .frames = whole->second->frames,
                              .uses_gloo = contains(symptom.text, "gloo")});
    }
    const auto communicates = [](const CallStack& stack) {
        return knowledge::frame_in_role(stack.frames, knowledge::StackRole::collective) != nullptr;
    };
    const bool tells = present.timed_out() && std::ranges::any_of(stacks, communicates);
    return tells ? stacks : std::vector<CallStack>{};
}

std::vector<CallStack> looks_in(const Present& present) {
    const bool timed_out = present.timed_out();
    std::vector<CallStack> looks;
    std::map<std::tuple<std::string_view, std::optional<int>, int>, std::size_t> index_of;
    for (const CallStack* stack : present.stacks) {
        if (stack->kind != CallStack::Kind::look && !is_watchdogs_abort(*stack, timed_out)) continue;
        const auto [known, is_new] =
            index_of.try_emplace({stack->place.pid_space(), stack->place.rank, stack->pid}, looks.size());
        // In two files, one id at two places may be two containers' processes.
        if (is_new || stack->pid == 0 || !same_calls(stack->frames, looks[known->second].frames)) {
            looks.push_back(*stack);
        } else {
            looks[known->second].pace = pace_between(looks[known->second], *stack);
        }
    }
    return looks;
}

bool names_the_odd(const Holdup& holdup) {
    return holdup.is_settled && holdup.why && holdup.why != FactValue("job.straggler=behind");
}

}  // namespace

Holdup find_holdup(const Job& job, const Present& present, bool known_silent) {
    auto stacks = looks_in(present);
    if (stacks.empty()) stacks = stacks_of_time_outs(present);
    Holdup by_stacks = holdup_by_stacks(stacks, job.size(), known_silent);
    if (by_stacks.kind == Holdup::Kind::goes_on) return by_stacks;

    // The recorder sees what the GPUs did, of which a stack knows nothing.
    Holdup recorded = holdup_by_recorder(job.record.flight_records);
    if (!names_the_odd(recorded) && !names_the_odd(by_stacks)) {
        if (auto by_ras = holdup_by_ras(present.ras_findings);
            by_ras.kind > Holdup::Kind::none && (names_the_odd(by_ras) || !recorded.why))
            recorded = std::move(by_ras);
    }
    if (recorded.kind == Holdup::Kind::none || (!names_the_odd(recorded) && by_stacks.why)) {
        if (by_stacks.groups.empty()) by_stacks.groups = std::move(recorded.groups);
        by_stacks.notes.insert(by_stacks.notes.end(), recorded.notes.begin(), recorded.notes.end());
        return by_stacks;
    }
    if (by_stacks.why && by_stacks.odd_ranks == recorded.odd_ranks &&
        stacks.front().kind == CallStack::Kind::look) {
        recorded.finding += "; " + by_stacks.finding;
        recorded.groups = std::move(by_stacks.groups);
    } else if (recorded.groups.empty()) {
        recorded.groups = std::move(by_stacks.groups);
        for (auto& group : recorded.groups)
            group.odd = !group.ranks.empty() && std::ranges::includes(recorded.odd_ranks, group.ranks);
    }
    return recorded;
}

}  // namespace cuwhy::reason
