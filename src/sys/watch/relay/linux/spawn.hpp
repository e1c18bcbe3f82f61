#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>

#include "watch/job.hpp"

namespace cuwhy::watch {

// What cuwhy was started with, and so what the job must get.
struct InheritedSignals {
    sigset_t mask{};
    bool ignores_children = false;
};

// Blocks every signal, so that each can be waited for, and keeps our own files from taking the numbers
// of closed streams. Only the first call acts, so make it before opening anything.
const InheritedSignals& take_over_process();

struct Plumbing {
    std::array<int, 3> streams{-1, -1, -1};  // the job's descriptors 0 to 2; -1 leaves it ours
    bool own_session = false;
};

// The job dies if its caller is killed. The error's code is exec's errno, or 0 if the fault is ours.
Result<pid_t> spawn_job(const Job& job, const Plumbing& plumbing);

Ending ending_of(int wait_status);

// In a new child: asks to be killed when the parent ends.
void die_with(pid_t parent);

// Lets one blocked signal act on this process, with its default effect.
void suffer(int signal);

}  // namespace cuwhy::watch
