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
// "`decode`, train.py:2"
std::string in_short(const Frame& frame);

// Where one process was, or the kernel that faulted in it.
struct CallStack {
    enum class Kind { look, time_out, crash, kernel };
    // What two looks at it showed. A busy process stayed at its line, but used the CPU. One look
    // shows only whether it is asleep.
    enum class Pace { unknown, asleep, stuck, busy, moving, stopped };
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
