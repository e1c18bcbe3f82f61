#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/place.hpp"

namespace cuwhy {

// One level of a Python traceback.
struct Frame {
    std::string file;
    int line = 0;
    std::string function;
    std::string code;
    Place place;
};

bool same_calls(const std::vector<Frame>& a, const std::vector<Frame>& b);
// "`decode`, train.py:2"; an installed file comes with its package.
std::string in_short(const Frame& frame);

// Where one process was, or the kernel that faulted in it.
struct CallStack {
    enum class Kind { look, time_out, crash, kernel };
    enum class Pace {
        unknown,
        asleep,  // which is all that one look can show
        stuck,
        polling,  // it woke from a sleep, and slept again at the same line
        working,  // it stayed at its line, while it moved data or its other threads or children computed
        busy,     // its own thread computed at one line, or spun there
        moving,
        stopped,
    };
    enum class Links { neither, framework, gpu_code };

    Kind kind = Kind::look;
    Place place;
    int pid = 0;
    int parent = 0;
    std::vector<Frame> frames;  // outermost first
    Pace pace = Pace::unknown;
    bool uses_gloo = false;              // and no NCCL, so that it waits where it calls, and never spins
    std::string fault;                   // "Segmentation fault"
    std::vector<std::string> libraries;  // that a crash's native calls were in, innermost first
    Links links = Links::neither;        // what the one that crashed is built on, whatever its name
    std::string mapped_file;             // that a bus error touched, unless it was shared memory
    bool is_held_at_exit = false;        // by its threads; the frames end in those of one of them
    bool in_native_thread = false;  // the crash, as far as the dump shows; the frames are another thread's
};

// By two dumps of one process.
CallStack::Pace pace_between(const CallStack& earlier, const CallStack& later);

// The library that crashed, or that called the C runtime in which the crash was; empty if unknown.
std::string crashed_library(const CallStack& crash);

// Processes at the same place.
struct StackGroup {
    std::vector<int> ranks;  // ascending, as are the ids
    std::vector<int> pids;
    std::vector<Frame> frames;
    std::optional<Frame> user_frame;
    std::string who;    // "ranks 0-1, 3", "2 loader workers"
    std::string state;  // "in `barrier`, from `log_metrics`, train.py:5"
    std::string library;
    bool of_workers = false;
    bool is_kernel = false;
    bool odd = false;  // the others wait for it, or it crashed
};

}  // namespace cuwhy
