#pragma once

#include <csignal>

#include "watch/relay/linux/descriptors.hpp"

namespace cuwhy::watch {

// A signal does not say whether it was sent to cuwhy alone, and must be passed on, or to the whole
// process group or cgroup, so that the job has it already. The bystander is an idle process beside
// the two: what reaches it has reached the job.
class Bystander {
public:
    // Forks, so call it before any thread starts.
    Bystander();
    Bystander(const Bystander&) = delete;
    Bystander& operator=(const Bystander&) = delete;
    ~Bystander();

    bool also_got(const siginfo_t& signal);

private:
    Descriptor socket_;
    pid_t pid_ = -1;
};

}  // namespace cuwhy::watch
