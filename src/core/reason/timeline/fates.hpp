#pragma once

#include <algorithm>
#include <functional>

#include "reason/timeline/effects.hpp"
#include "reason/timeline/job.hpp"
#include "reason/timeline/remarks.hpp"

namespace cuwhy::reason {

// What ended the job's last attempt: without earlier attempts, what the job outlived, and what the
// scheduler's signal brought about.
struct Present {
    std::vector<Reading> readings;  // with the warnings and lingering faults, which end no rank
    std::vector<Reading> set_aside;
    std::vector<const Exit*> exits;
    std::vector<const Stand*> stands;
    std::vector<const Process*> processes;
    std::vector<const CallStack*> stacks;
    std::vector<RasFinding> ras_findings;
    const Stop* stop = nullptr;
    std::optional<Reading> storage;  // the kernel's gravest report of it, which is no GPU matter
    std::vector<std::string> notes;  // on the earlier attempts, and on what the job outlived

    bool timed_out() const { return std::ranges::count(readings, Effect::waited, &Reading::effect) > 0; }
};

template <typename Test>
void set_aside_where(Present& present, Fate fate, Test applies) {
    auto& readings = present.readings;
    const auto gone = std::stable_partition(readings.begin(), readings.end(), std::not_fn(applies));
    std::for_each(gone, readings.end(), [&](Reading& reading) { reading.fate = fate; });
    present.set_aside.insert(present.set_aside.end(), gone, readings.end());
    readings.erase(gone, readings.end());
}

// NCCL's watchdog aborts from a thread of its own, while the main thread is still where it hung.
inline bool is_watchdogs_abort(const CallStack& stack, bool job_timed_out) {
    return job_timed_out && stack.fault == "Aborted" && stack.in_native_thread;
}

inline bool is_anothers_post(const Place& a, const Place& b) {
    return a.same_document(b) && a.post != b.post;
}

// The only place that decides whether a job outlived an error. A lone log is a job of one rank.
Present present_of(const Job& job, const Remarks& remarks);

// "line 212 (RuntimeError: ...)"
std::string describe(const Symptom& symptom);
// "job.log:212 (rank 3): RuntimeError: ..."
std::string cite(const Place& place, std::string_view text);

}  // namespace cuwhy::reason
