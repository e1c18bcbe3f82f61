#pragma once

#include <memory>

#include "watch/witness/observations.hpp"

// What the system shows of other processes.
namespace cuwhy::watch {

// Looks at a process and its descendants.
class Lookout {
public:
    static std::unique_ptr<Lookout> of(const host::Host& host, int root);
    virtual ~Lookout() = default;

    // It may leave out the libraries that an earlier look has returned.
    virtual Observations look() = 0;
};

// Whether other processes have the ids that we know them by, and whether the kernel and the driver use those.
bool shows_our_processes(const host::Host& host);
bool ids_are_the_kernels(const host::Host& host);

// The GPU libraries that a process has mapped. It can block while the process is stuck in a driver.
std::set<std::string> gpu_libraries_of(const host::Host& host, int pid);

// These four are Linux's alone, and come back empty or false on Windows.
host::Descriptor open_kernel_log();
bool is_ioctl(std::int64_t system_call);
bool is_select(std::int64_t system_call);
// Sends the signal on which the hook of `run` writes its stack.
bool ask_for_stack(int pid, int thread);

}  // namespace cuwhy::watch
