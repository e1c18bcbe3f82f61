#include "reason/whereabouts.hpp"

#include "reason/chain.hpp"
#include "reason/holdup/crashes.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

constexpr std::size_t kMostStackGroups = 64;
constexpr std::size_t kMostGpusOfSnapshots = 16;

void show_line(const std::optional<Frame>& frame, Inquiry& inquiry) {
    if (inquiry.suspects.empty()) inquiry.record.user_frame = frame;
    for (auto& [account, basis] : inquiry.suspects) {
        if (!account.failure) account.user_frame = frame;
    }
}

// The workers' line says more than that of the rank which waits for them.
std::optional<Frame> line_of_the_odd(const std::vector<StackGroup>& groups) {
    std::optional<Frame> line;
    for (const auto& group : groups) {
        if (group.odd && group.user_frame && (!line || group.of_workers)) line = group.user_frame;
    }
    return line;
}

// A job may try something in a child, and get over its crash.
bool is_the_failure(const Present& present, const Inquiry& inquiry) {
    static const Pattern of_a_death(
        "Fatal Python error|killed by signal|exited unexpectedly|Segmentation "
        "fault|SIG(?:SEGV|ABRT|BUS|FPE|ILL)");
    const auto& failure = inquiry.record.failure;
    if (!inquiry.suspects.empty()) return only_tells_of_a_death(inquiry.suspects.front().account.signature);
    const auto tells_of_it = [](const Reading& one) { return only_tells_of_a_death(one.symptom->signature); };
    if (!failure)
        return inquiry.record.facts.has("job.signal") || std::ranges::any_of(present.readings, tells_of_it);
    return inquiry.course->ending == Ending::killed || of_a_death.found_in(failure->text);
}

// C++ then prints it, and aborts. Any traceback is another process's.
bool was_an_uncaught_exception(const CallStack& crash, const Record& record) {
    return crash.fault == "Aborted" && record.failure && contains(record.failure->text, "terminate called");
}

void add_crash(const CallStack& crash, const StackGroup& group, Inquiry& inquiry) {
    show_line(group.user_frame, inquiry);
    Record& record = inquiry.record;
    if (!crash.mapped_file.empty())
        record.notes.insert(record.notes.begin(), "the bus error touched " + crash.mapped_file +
                                                      ": that file was cut short or rewritten while it was "
                                                      "mapped, or its storage is full or failed");
    if (!inquiry.suspects.empty()) return;
    if (crash.place.line == 0 || !record.failure)
        record.failure = Quote{crash.place, group.who + " " + group.state};
    record.gives_no_reason = true;
    record.may_concern_gpu = false;
    inquiry.course->ending = Ending::killed;
    inquiry.course->lost_a_mapped_file = !crash.mapped_file.empty();
    inquiry.course->crashed_outside_gpu_code = crash.fault != "Bus error" && is_outside_gpu_code(crash);
}

void add_hang(const Timeline& timeline, Inquiry& inquiry) {
    const auto& [holdup, onset] = std::tie(timeline.holdup, timeline.onset);
    Record& record = inquiry.record;
    if (onset.stragglers) record.odd_ranks = onset.stragglers->ranks;
    if (onset.stragglers || (onset.is_held_up && holdup.why))
        show_line(line_of_the_odd(holdup.groups), inquiry);
    if (holdup.kind == Holdup::Kind::own_work && holdup.is_settled && !record.failure) {
        record.odd_ranks = holdup.odd_ranks;
        record.failure = Quote{holdup.place, holdup.finding};
        record.failure->place.line = 0;
        show_line(line_of_the_odd(holdup.groups), inquiry);
    } else if (onset.is_held_up) {
        for (auto& [account, basis] : inquiry.suspects) {
            if (!account.failure && onset.quote->text != holdup.finding) add_step(holdup.finding, account);
        }
    } else if (!holdup.finding.empty() && !record.failure) {
        record.notes.insert(record.notes.begin(), holdup.finding);
    }
    record.notes.insert(record.notes.begin(), holdup.notes.begin(), holdup.notes.end());
}

}  // namespace

void add_whereabouts(const Timeline& timeline, Inquiry& inquiry) {
    auto& groups = inquiry.record.stacks = fault_groups(timeline.present, timeline.crash);
    if (timeline.crash != nullptr) {
        groups.back().odd = is_the_failure(timeline.present, inquiry);
        if (groups.back().odd) add_crash(*timeline.crash, groups.back(), inquiry);
        if (!groups.back().odd && was_an_uncaught_exception(*timeline.crash, inquiry.record)) {
            groups.back().odd = true;
            show_line(groups.back().user_frame, inquiry);
        }
    }
    add_hang(timeline, inquiry);
    // Ranks that an error of another left waiting are not at fault, wherever they are.
    const bool has_other_cause = timeline.onset.ending <= Ending::exited;
    for (StackGroup group : timeline.holdup.groups) {
        group.odd &= !has_other_cause;
        groups.push_back(std::move(group));
    }
    if (groups.size() <= kMostStackGroups) return;
    inquiry.record.warnings.push_back("only " + std::to_string(kMostStackGroups) + " of the " +
                                      std::to_string(groups.size()) + " different stacks are listed");
    groups.resize(kMostStackGroups);
}

void add_memory_use(const Evidence& evidence, Inquiry& inquiry) {
    auto& memory = inquiry.record.memory = evidence.memory;
    std::ranges::stable_sort(memory, std::greater{},
                             [](const MemoryUse& use) { return std::pair(use.requested > 0, use.held); });
    if (memory.size() <= kMostGpusOfSnapshots) return;
    inquiry.record.notes.push_back("only the " + std::to_string(kMostGpusOfSnapshots) + " fullest of " +
                                   std::to_string(memory.size()) + " GPUs are shown");
    memory.resize(kMostGpusOfSnapshots);
}

}  // namespace cuwhy::reason
