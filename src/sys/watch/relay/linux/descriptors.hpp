#pragma once

#include <string_view>
#include <vector>

#include "host/descriptor.hpp"
#include "watch/job.hpp"

namespace cuwhy::watch {

using host::Descriptor;

struct Pipe {
    Descriptor reader;
    Descriptor writer;
};

// Both ends close on exec.
Result<Pipe> make_pipe();
void set_nonblocking(int descriptor);
// Whether one of the poll events, or a hang-up, came within the time. A negative time waits for ever.
bool await_events(int descriptor, short events, Duration time);
// Waits as long as it takes, on a non-blocking descriptor too. Returns errno, or 0.
int write_all(int descriptor, std::string_view bytes);
bool same_file(int first, int second);
// For a helper process, which must not hold the job's pipes open.
void close_all_but(const std::vector<int>& kept);

}  // namespace cuwhy::watch
