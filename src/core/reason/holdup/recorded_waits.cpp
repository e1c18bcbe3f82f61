#include "reason/holdup/recorded_waits.hpp"

#include <algorithm>

namespace cuwhy::reason {
namespace {

using State = FlightRecord::Position::State;

// Ranks stop within seconds of one another, so an older dump is an earlier job's, under the same name.
constexpr std::int64_t kSecondsOfOneStop = 3600;
constexpr std::size_t kMostMembers = 1 << 20;

}  // namespace

RecordedWaits::RecordedWaits(const std::vector<std::shared_ptr<const FlightRecord>>& dumps) {
    choose_records(dumps);
    for (const auto& [rank, record] : records) {
        for (const auto& part : record->groups) join_group(rank, part);
    }
    for (const auto& [rank, record] : records) note_position(rank, *record);
    for (auto& [key, wait] : waits_) survey(wait);
    // A retired call was a wait only if the ranks disagree on it.
    std::erase_if(waits_, [](const auto& one) {
        return !one.second.is_sure && one.second.absent.empty() && one.second.calls.size() < 2;
    });
    for (const auto& [key, wait] : waits_) {
        waiting.insert(wait.waiting.begin(), wait.waiting.end());
        by_size.push_back(&wait);
    }
    std::ranges::stable_sort(by_size, std::greater{}, [](const Wait* wait) { return wait->waiting.size(); });
}

void RecordedWaits::choose_records(const std::vector<std::shared_ptr<const FlightRecord>>& dumps) {
    std::int64_t newest = 0;
    for (const auto& record : dumps) newest = std::max(newest, record->last_second);
    for (const auto& record : dumps) {
        if (record->last_second > 0 && record->last_second < newest - kSecondsOfOneStop) {
            stale.insert(*record->place.rank);
            continue;
        }
        // Of a pickle and JSON of one moment, only the pickle has frames.
        const auto worth = [](const FlightRecord& one) {
            return std::pair(one.last_second, one.position && !one.position->frames.empty());
        };
        const FlightRecord*& known = records[*record->place.rank];
        if (known == nullptr || worth(*record) > worth(*known)) known = record.get();
    }
}

// Groups that a split makes can share a name.
RecordedWaits::GroupKey RecordedWaits::key_of(const RecordedGroup& part) {
    return {part.name, part.members.empty() ? -1 : part.members.front().first};
}

void RecordedWaits::join_group(int rank, const RecordedGroup& part) {
    ProcessGroup& group = groups_[key_of(part)];
    if (group.parts.empty()) {
        group.description = part.description;
        for (const auto& run : part.members) {
            for (int index = 0; index < run.count && members_ < kMostMembers; ++index, ++members_)
                group.members.push_back(run.first + index * run.stride);
        }
    }
    group.parts[rank] = &part;
}

void RecordedWaits::note_position(int rank, const FlightRecord& record) {
    const auto& position = record.position;
    if (!position || position->state == State::completed) return;
    const ProcessGroup& group = groups_.at(key_of(record.groups[position->group]));
    if (!position->is_transfer) {
        Wait& wait = waits_[{key_of(record.groups[position->group]), position->call.sequence}];
        if (wait.waiting.empty()) wait = {&group, position->call};
        wait.waiting.insert(rank);
        wait.is_sure |= position->state == State::unfinished;
    } else if (position->state == State::unfinished) {
        waiting.insert(rank);
        if (position->peer && *position->peer < std::ssize(group.members))
            awaited_peers.insert(group.members[*position->peer]);
    }
}

void RecordedWaits::survey(Wait& wait) const {
    const auto sequence = wait.call.sequence;
    for (const int member : wait.group->members) {
        if (!wait.group->parts.contains(member))
            (records.contains(member) ? wait.absent : wait.unheard).insert(member);
    }
    for (const auto& [rank, part] : wait.group->parts) {
        if (part->entered < sequence) wait.absent.insert(rank);
        if (part->finished >= sequence) wait.finished.insert(rank);
        const auto call = std::ranges::find(part->calls, sequence, &RecordedCall::sequence);
        if (call != part->calls.end()) wait.calls[{call->operation, call->input}].insert(rank);
    }
}

}  // namespace cuwhy::reason
