#pragma once

#include <functional>
#include <memory>

#include "watch/witness/observations.hpp"

namespace cuwhy::watch {

// Looks at a job's processes from a thread of its own: often at first, when libraries
// load, and then every few seconds.
class Witness {
public:
    // Both are called on the witness's thread.
    struct Errands {
        std::function<Facts()> ask_gpus;
        std::function<void()> now_and_then;
    };

    // Takes the baselines, so make it before the job starts. No thread runs until start().
    explicit Witness(Errands errands);
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;
    ~Witness();

    void start(int pid);
    // With the kernel's latest news. It does not wait for the thread, which a stuck process can hold up.
    Observations observations();

private:
    class State;
    std::shared_ptr<State> state_;
};

// One look at a process that we did not start, and at its descendants.
Observations observe(const host::Host& host, int pid);

}  // namespace cuwhy::watch
