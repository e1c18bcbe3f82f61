#include "watch/stacks/py_spy.hpp"

#include "read/log_reader.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/witness/process_tree.hpp"
#include "watch/witness/testimony.hpp"

namespace cuwhy::watch {
namespace {

bool is_ours(const host::Host& host, int pid) {
    const auto info = host.stat(proc_path(pid, ""));
    return info && info->uid == host.uid();
}

// The values are those of the kernel's Documentation/admin-guide/LSM/Yama.rst.
std::string what_to_allow(const host::Host& host, int pid) {
    const std::string scope(trim(host.read("/proc/sys/kernel/yama/ptrace_scope").value_or("0")));
    const std::string otherwise = "; or start the job under `cuwhy run`, which needs no permission";
    if (scope == "3") return "kernel.yama.ptrace_scope is 3, which only a reboot undoes" + otherwise;
    if (host.uid() == 0)
        return "root lacks CAP_SYS_PTRACE here: give the container `--cap-add SYS_PTRACE`, "
               "or add SYS_PTRACE to the pod's securityContext.capabilities" +
               otherwise;
    if (!is_ours(host, pid)) return "the job is another user's: run cuwhy as that user, or with sudo";
    if (scope != "0")
        return "kernel.yama.ptrace_scope is " + scope +
               ": run cuwhy with sudo, or allow it with `sudo sysctl kernel.yama.ptrace_scope=0`" + otherwise;
    return "the system forbids ptrace: run cuwhy with sudo, or give the container `--cap-add SYS_PTRACE`" +
           otherwise;
}

}  // namespace

// Never a program that another user chose.
std::optional<std::string> find_py_spy(const host::Host& host, int pid) {
    if (auto found = host.which("py-spy")) return found;
    std::vector<std::string> neighbours{host::own_executable()};
    if (is_ours(host, pid)) {
        const auto command = host.read(proc_path(pid, "cmdline")).value_or("");
        neighbours.push_back(join_path(proc_path(pid, "cwd"), split(command, '\0')[0]));
        const auto variables = variables_of(host, pid);
        for (const char* prefix : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
            if (variables.contains(prefix)) neighbours.push_back(variables.at(prefix) + "/bin/python");
        }
    }
    for (const auto& neighbour : neighbours) {
        auto path = parent_path(neighbour) + "/py-spy";
        if (host.access(path, host::Access::execute)) return path;
    }
    return std::nullopt;
}

Result<CallStack> ask_py_spy(const host::Host& host, const std::string& program, int pid) {
    const auto outcome =
        host.run({{program, "dump", "--nonblocking", "--json", "--pid", std::to_string(pid)}});
    if (!outcome) return outcome.error();
    if (outcome->timed_out) return Error{"py-spy did not answer in time"};
    if (contains_caseless(outcome->err, "permission denied") || contains(outcome->err, "not permitted"))
        return Error{what_to_allow(host, pid)};
    MemorySource output(outcome->out);
    auto read = read::read_log(output, kWitnessSource);
    if (read && !read->job.stacks.empty()) return std::move(read->job.stacks.front());
    const auto complaint = words(outcome->err, "\n");
    return Error{complaint.empty() ? "py-spy found no Python frame"
                                   : "py-spy says: " + std::string(complaint[0])};
}

}  // namespace cuwhy::watch
