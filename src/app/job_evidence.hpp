#pragma once

#include "app/machine.hpp"
#include "model/report.hpp"
#include "watch/witness/activity.hpp"
#include "watch/witness/testimony.hpp"

// What `run`, its reruns and `explain --pid` share.
namespace cuwhy::app {

inline constexpr const char* kHangsNeedLinux =
    "looks into a running job, which cuwhy can do only on Linux; on Windows, give it the output of `py-spy "
    "dump --pid N`";

// This machine, and the software that the job's program uses, as the job's variables show them.
Snapshot machine_of_job(const watch::Job& job, const watch::Observations& seen, const Evidence& output,
                        MachineOptions options);
bool uses_gpu(const FileSummary& file);

// Only the GPUs, for a witness to ask again and again.
Facts gpus_now();

// Adds the machine around a job that is still running, and the Xids of the last `period`.
void add_running_job(const watch::Job& job, const watch::Observations& seen, const MachineOptions& options,
                     watch::Duration period, watch::Testimony& testimony);

// Adds what the process and its descendants are doing, with their Python stacks. Empty if it is gone.
std::vector<watch::Activity> look_at_hang(int pid, bool known_silent, watch::Testimony& testimony);

// For `explain --pid`: what a process that someone else started is doing, with its descendants.
Result<watch::Testimony> examine_process(const std::string& pid, Evidence logs,
                                         const MachineOptions& options);

}  // namespace cuwhy::app
