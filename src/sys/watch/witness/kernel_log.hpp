#pragma once

#include "host/descriptor.hpp"
#include "watch/job.hpp"

namespace cuwhy::watch {

// A line of the kernel's log that can bear on a job.
struct KernelEvent {
    enum class Kind { xid, oom_kill, crash };

    Kind kind = Kind::xid;
    std::string text;
    int pid = 0;          // 0 if the line names none
    std::string process;  // its name
    std::string detail;   // the Xid's number, or the file that the crash was in
    Clock::time_point when = Clock::now();

    // From a record of /dev/kmsg.
    static std::optional<KernelEvent> parse(std::string_view record);
};

// What the kernel logs from now on. Most containers, and many systems, do not let a user read it.
class KernelLog {
public:
    KernelLog();
    std::vector<KernelEvent> take_new();

private:
    host::Descriptor file_;
};

}  // namespace cuwhy::watch
