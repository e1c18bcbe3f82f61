#include "app/job_evidence.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <thread>

#include "app/site.hpp"
#include "inspect/inspect.hpp"
#include "inspect/python/windows_layout.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/stacks/hook.hpp"
#include "watch/stacks/looks.hpp"
#include "watch/witness/hang.hpp"
#include "watch/witness/job_host.hpp"
#include "watch/witness/libraries.hpp"
#include "watch/witness/process_tree.hpp"
#include "watch/witness/witness.hpp"

namespace cuwhy::app {
namespace {

// Links are not followed: a virtual environment's Python is one.
std::string path_of_program(const host::Host& host, const std::string& program) {
    const auto found = program == base_name(program) ? host.which(program) : std::nullopt;
    if (found || (!kOnWindows && program == base_name(program))) return found.value_or("");
    const auto path = normal_path(join_path(host.current_folder(), program));
    return host.program_at(path).value_or(path);
}

// The interpreter, if the program is one or a script for one; empty if not.
std::string python_of(const host::Host& host, const std::string& program) {
    const auto is_python = [](std::string_view word) { return base_name(word).starts_with("python"); };
    if (is_python(program)) return program;
    const auto head = host.head(program, 256);
    if (!head.starts_with("#!")) return {};
    const auto named = words(split(head, '\n')[0].substr(2));
    const auto python = std::find_if(named.begin(), named.end(), is_python);
    return python == named.end() ? "" : path_of_program(host, std::string(*python));
}

// For a process that has rewritten its command line, as the workers of Ray and vLLM do.
std::string python_of_libraries(const std::set<std::string>& libraries) {
    for (const auto& path : libraries) {
        const auto python = kOnWindows ? inspect::windows_python_holding(host::real(), path)
                                       : path.substr(0, path.rfind("/lib/python")) + "/bin/python";
        if (host::real().exists(python)) return python;
    }
    return {};
}

// So that the active environment is the interpreter's, whatever the shell had activated.
host::Variables activated(host::Variables variables, const std::string& python) {
    const auto prefix = parent_path(parent_path(python));
    variables.erase("VIRTUAL_ENV");
    if (host::real().exists(prefix + "/pyvenv.cfg") || host::real().exists(prefix + "/conda-meta"))
        variables["VIRTUAL_ENV"] = prefix;
    variables.erase("CONDA_PREFIX");
    variables["PATH"] = parent_path(python) + ":" + variables["PATH"];
    return variables;
}

void add_program(const std::string& program, const host::Host& host, Snapshot& machine) {
    const Snapshot own = describe_machine({.site = SiteUse::none}, {program}, host).value_or({});
    machine.files.insert(machine.files.end(), own.files.begin(), own.files.end());
    for (const Fact& fact : own.facts) {
        if (!fact.subject.empty() || !machine.facts.holds(fact.name, fact.value)) machine.facts.add(fact);
    }
}

}  // namespace

bool uses_gpu(const FileSummary& file) {
    return !file.sass.empty() || !file.ptx.empty() || !file.runtime.empty() ||
           std::any_of(file.needed.begin(), file.needed.end(),
                       [](const Needed& needed) { return watch::is_gpu_library(needed.name); });
}

Snapshot machine_of_job(const watch::Job& job, const watch::Observations& seen, const Evidence& output,
                        MachineOptions options) {
    auto variables = watch::without_hook(seen.variables.empty() ? job.variables : seen.variables);
    const watch::JobHost as_started(host::real(), variables);
    auto program = seen.program.empty() ? "" : path_of_program(as_started, seen.program);
    if (!as_started.exists(program)) program = path_of_program(as_started, job.command[0]);
    auto python = python_of(as_started, program);
    if (python.empty()) python = python_of_libraries(seen.libraries);
    if (kOnWindows && options.env.empty()) options.env = inspect::windows_environment_of(as_started, python);
    if (!kOnWindows && !python.empty()) variables = activated(std::move(variables), python);

    // The active Python environment says nothing about a program that is no Python's.
    const bool ran_python =
        !python.empty() || std::any_of(output.symptoms.begin(), output.symptoms.end(),
                                       [](const Symptom& symptom) { return !symptom.frames.empty(); });
    const watch::JobHost host(host::real(), variables);
    options.here = true;
    options.site = SiteUse::without_gpus;
    options.hardware_only = !ran_python;
    auto snapshot = describe_machine(options, {}, host);
    if (!snapshot) return {.warnings = {snapshot.error().message}};
    if (!ran_python && host.head(program, 4).starts_with(kOnWindows ? "MZ" : "\177ELF"))
        add_program(program, host, *snapshot);

    // The witness tells of the Xids of the job's own time.
    for (const Fact& fact : std::exchange(snapshot->facts, {})) {
        if (fact.name != "xid") snapshot->facts.add(fact);
    }
    return *snapshot;
}

Facts gpus_now() {
    const inspect::Request request{.software = false, .nvml_command = {host::own_executable(), kNvmlCommand}};
    return inspect::take_snapshot(host::real(), request).value_or({}).facts;
}

void add_running_job(const watch::Job& job, const watch::Observations& seen, const MachineOptions& options,
                     watch::Duration period, watch::Testimony& testimony) {
    watch::tell_of_gpus(seen, period, testimony);
    const Snapshot machine = machine_of_job(job, seen, testimony.evidence, options);
    testimony.evidence.facts.add_all(without_overruled_loans(machine.facts, testimony.evidence.facts));
}

std::vector<watch::Activity> look_at_hang(int pid, bool known_silent, watch::Testimony& testimony) {
    auto activities = watch::sample_activity(host::real(), pid,
                                             [](watch::Duration time) { std::this_thread::sleep_for(time); });
    if (!watch::is_stuck_in_driver(activities)) testimony.evidence.merge(watch::look_at_pythons(activities));
    watch::tell_of_hang(host::real(), activities, known_silent, testimony);
    return activities;
}

Result<watch::Testimony> examine_process(const std::string& pid_text, Evidence logs,
                                         const MachineOptions& options) {
    const auto& host = host::real();
    if (kOnWindows) return Error{"--pid " + std::string(kHangsNeedLinux)};
    const auto number = parse_integer(pid_text).value_or(0);
    if (number <= 0 || number > INT_MAX) return Error{"--pid: '" + pid_text + "' is not a process id"};
    const int pid = static_cast<int>(number);
    watch::Testimony testimony{std::move(logs)};
    const auto activities = look_at_hang(pid, false, testimony);
    if (activities.empty() || activities.front().pid != pid)
        return Error{"--pid: there is no process " + pid_text};

    if (const auto program = host.read_link(watch::proc_path(pid, "exe"));
        !program && program.error().code == EACCES)
        testimony.evidence.warnings.push_back("process " + pid_text +
                                              " is another user's, so little of it can be seen: try sudo");
    const auto seen =
        watch::is_stuck_in_driver(activities) ? watch::Observations{} : watch::observe(host, pid);
    add_running_job({{activities.front().name}, host.variables()}, seen, options, {}, testimony);
    return testimony;
}

}  // namespace cuwhy::app
