#pragma once

#include <functional>

#include "watch/job.hpp"

namespace cuwhy::watch {

// What one process did over a moment, as far as /proc shows it without touching the process.
struct Activity {
    int pid = 0;
    int parent = 0;
    std::string name;
    char state = '?';           // of its main thread
    std::string waits_in;       // the kernel function in which that thread stayed; empty if it moved
    bool busy = false;          // some thread computed for a good part of the time
    std::string driver_wait;    // where a thread stayed in NVIDIA's kernel driver, uninterruptibly
    std::string connecting_to;  // an address that did not answer in all that time
    bool has_collective_threads = false;  // NCCL's
    bool has_gloo_threads = false;
    bool main_thread_is_busy = false;
    bool main_thread_sleeps = false;  // and so awaits nothing but the clock
    bool moves_data = false;          // steadily; the children that it has reaped count too
    bool converses = false;           // its own threads were often woken from waits for sockets or pipes
    std::int64_t wakings = 0;         // of the main thread

    bool uses_only_gloo() const { return has_gloo_threads && !has_collective_threads; }
};

// The process and its descendants. `pause` lets the moment pass; it is called a few times.
std::vector<Activity> sample_activity(const host::Host& host, int pid,
                                      const std::function<void(Duration)>& pause);
std::vector<Activity> sample_activity(const host::Host& host, std::vector<int> pids,
                                      const std::function<void(Duration)>& pause);

}  // namespace cuwhy::watch
