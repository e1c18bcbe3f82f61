#pragma once

#include "watch/job.hpp"
#include "watch/stacks/hook_reply.hpp"

// This side of src/hook, which `run` puts into the job's Pythons.
namespace cuwhy::watch {

// The job with the hook on its PYTHONPATH. Its stacks will be written to `folder`.
Job with_hook(Job job, const std::string& folder);
// Whether it had no PYTHONPATH, and starts with a shell, which may look at that.
bool hook_fills_an_empty_path(const Job& job);
// The variables as the user gave them.
host::Variables without_hook(host::Variables variables);
// Where the hooks of the job that has these variables write; empty if it has none.
std::string hook_folder_in(const host::Variables& variables);
// By the text of /proc/PID/maps.
bool has_hook(std::string_view maps);

// Asks them all at once. Those that do not answer within a second are left out.
std::map<int, HookReply> ask_hooks(const std::vector<int>& pids, const std::string& folder);

// Of the processes that crashed within `period`, the earliest first.
std::vector<HookReply> read_crashes(const std::string& folder, Duration period);

}  // namespace cuwhy::watch
