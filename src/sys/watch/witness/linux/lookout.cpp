#include "watch/witness/lookout.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>

#include "util/text.hpp"
#include "watch/witness/libraries.hpp"
#include "watch/witness/process_tree.hpp"

namespace cuwhy::watch {
namespace {

class ProcLookout final : public Lookout {
public:
    ProcLookout(const host::Host& host, int root) : host_(host), tree_(host, root) {}

    Observations look() override {
        Observations seen;
        std::map<int, std::string> code_sizes;
        for (const int pid : tree_.refresh()) {
            const auto status = host_.read(proc_path(pid, "status")).value_or("");
            if (status.empty()) continue;
            seen.processes[pid] = keyed_value(status, "Name:");
            // The map takes milliseconds to read, and locks the process's memory meanwhile.
            code_sizes[pid] = keyed_value(status, "VmLib:");
            if (!code_sizes[pid].empty() && code_sizes[pid] == code_sizes_[pid]) continue;
            auto libraries = gpu_libraries_of(host_, pid);
            if (libraries.empty()) continue;
            seen.libraries.insert(libraries.begin(), libraries.end());
            if (auto variables = variables_of(host_, pid); !variables.empty()) {
                seen.variables = std::move(variables);
                seen.program_libraries = std::move(libraries);
                seen.program = split(host_.read(proc_path(pid, "cmdline")).value_or(""), '\0')[0];
            }
        }
        code_sizes_ = std::move(code_sizes);
        return seen;
    }

private:
    const host::Host& host_;
    ProcessTree tree_;
    std::map<int, std::string> code_sizes_;
};

}  // namespace

std::unique_ptr<Lookout> Lookout::of(const host::Host& host, int root) {
    return std::make_unique<ProcLookout>(host, root);
}

// A /proc of another namespace would show strangers under the job's ids.
bool shows_our_processes(const host::Host& host) {
    return host.read_link("/proc/self").value_or("") == std::to_string(getpid());
}

bool ids_are_the_kernels(const host::Host& host) {
    constexpr std::string_view kFirstPidNamespace = "pid:[4026531836]";  // PROC_PID_INIT_INO of proc_ns.h
    return host.read_link("/proc/self/ns/pid").value_or("") == kFirstPidNamespace;
}

std::set<std::string> gpu_libraries_of(const host::Host& host, int pid) {
    constexpr std::string_view kDeleted = " (deleted)";
    std::set<std::string> paths;
    const auto maps = host.read(proc_path(pid, "maps")).value_or("");
    for (const auto line : words(maps, "\n")) {
        auto path = line.substr(std::min(line.find('/'), line.size()));
        if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
        if (is_gpu_library(path)) paths.emplace(path);
    }
    return paths;
}

host::Descriptor open_kernel_log() {
    host::Descriptor log(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    // Old lines would be taken for new ones.
    if (log && lseek(log.get(), 0, SEEK_END) < 0) log.close();
    return log;
}

bool is_ioctl(std::int64_t system_call) {
    return system_call == SYS_ioctl;
}

bool is_select(std::int64_t system_call) {
#ifdef SYS_select
    if (system_call == SYS_select) return true;
#endif
    return system_call == SYS_pselect6;
}

bool ask_for_stack(int pid, int thread) {
    return syscall(SYS_tgkill, pid, thread, SIGURG) == 0;
}

}  // namespace cuwhy::watch
