#pragma once

#include <map>
#include <string_view>

#include "formats/tree.hpp"
#include "model/stack.hpp"

namespace cuwhy::read {

// Follows the dumps of py-spy and faulthandler. Of each process it keeps one thread: the one that crashed, or
// one that is in a collective, or else the main one.
class PythonStackReader {
public:
    void read(std::string_view text, const Place& place);
    bool is_open() const { return lines_left_ > 0; }
    // The dumps that have ended since the last call; with `all`, those still open too.
    std::vector<CallStack> take(bool all = false);

private:
    struct Thread {
        std::string id;
        std::vector<Frame> frames;  // innermost first
        bool is_main = false;
        bool is_current = false;
        bool is_idle = false;
    };
    struct Dump {
        CallStack stack;
        std::vector<Thread> threads;
        bool is_py_spys = false;
        bool in_signal_handler = false;  // the native frames so far are faulthandler's own
    };

    Dump& start(const Place& place, bool is_py_spys);
    void close(Dump& dump);
    void close_all();
    bool read_faulthandler_head(std::string_view text, const Place& place);
    bool read_py_spy_head(std::string_view text, const Place& place);
    static bool read_native_frame(std::string_view text, Dump& dump);
    static bool read_frame(std::string_view text, Dump& dump);

    friend std::vector<CallStack> read_py_spy_json(formats::Value threads, const Place& place);

    std::map<int, Dump> open_;  // by rank
    std::vector<CallStack> ended_;
    std::string caption_;  // the line before, if it may name a rank
    int lines_left_ = 0;   // until the open dumps count as over
};

std::vector<CallStack> read_py_spy_json(formats::Value threads, const Place& place);

// The Python frames, outermost first, of a list as PyTorch and py-spy write it.
std::vector<Frame> python_frames(formats::Value frames);

}  // namespace cuwhy::read
