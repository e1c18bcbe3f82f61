#pragma once

#include <termios.h>

#include <string>

#include "watch/relay/linux/descriptors.hpp"

namespace cuwhy::watch {

// A pseudo-terminal that stands in for the real one as the job's output. The job keeps the real one as
// its input and controlling terminal, so that keys, Ctrl-C and Ctrl-Z never pass through cuwhy.
class Terminal {
public:
    // The reader is the master's end. Output passes unprocessed: the real terminal adds its own returns.
    Result<Pipe> open(int real);

    // Whether the size changed.
    bool copy_size() const;
    // Curses sets its modes on its output, and expects them to govern its input.
    void copy_modes_back(pid_t job);
    // Pagers read their keys from the terminal that they write to. While one does, this is the real
    // terminal's input; otherwise -1.
    int keys() const { return keys_.get(); }
    void pass_keys();

private:
    bool is_read_by(pid_t job) const;

    int real_ = -1;
    Descriptor master_;
    std::string path_;
    termios modes_{};  // as last seen
    Descriptor keys_;
};

}  // namespace cuwhy::watch
