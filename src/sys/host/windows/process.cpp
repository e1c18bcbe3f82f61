#include "host/windows/process.hpp"

#include <tlhelp32.h>

#include <algorithm>
#include <cerrno>

#include "host/command_line.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

std::string in_capitals(std::string_view name) {
    auto wide = widen(name);
    CharUpperBuffW(wide.data(), static_cast<DWORD>(wide.size()));
    return narrow(wide);
}

// As they are spelled. Those that keep each drive's current folder start with an equals sign.
Variables spelled_variables() {
    Variables variables;
    wchar_t* const block = GetEnvironmentStringsW();
    for (const wchar_t* next = block; next != nullptr && *next != L'\0'; next += wcslen(next) + 1) {
        const auto setting = narrow(next);
        if (const auto equals = setting.find('=', 1); equals != std::string::npos)
            variables.emplace(setting.substr(0, equals), setting.substr(equals + 1));
    }
    FreeEnvironmentStringsW(block);
    return variables;
}

std::wstring environment_block(const Variables& variables) {
    Variables spellings;
    for (const auto& [name, value] : spelled_variables()) spellings[in_capitals(name)] = name;
    std::string block;
    for (const auto& [name, value] : variables)
        block += (spellings.contains(name) ? spellings[name] : name) + "=" + value + '\0';
    return widen(block + '\0');
}

// cmd looks in the current folder first, and PowerShell never.
Result<std::string> find_program(const std::string& name) {
    const auto& host = real();
    auto found = name == base_name(name) ? host.which(name) : std::nullopt;
    if (!found) found = host.program_at(join_path(host.current_folder(), name));
    if (!found) return system_error(name, ENOENT);
    return shown_path(normal_path(join_path(host.current_folder(), *found)));
}

bool limit_job(HANDLE job, DWORD flags) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    return SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) != 0;
}

}  // namespace

Variables own_variables() {
    Variables variables;
    for (const auto& [name, value] : spelled_variables()) variables.emplace(in_capitals(name), value);
    return variables;
}

Handle copy_of(HANDLE handle, bool inheritable) {
    HANDLE copy = nullptr;
    if (handle == INVALID_HANDLE_VALUE) return Handle();  // the same number stands for this process
    DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, inheritable,
                    DUPLICATE_SAME_ACCESS);
    return Handle(copy);
}

Result<Pipe> Pipe::make() {
    constexpr DWORD kSize = 1 << 20;
    HANDLE reader = nullptr;
    HANDLE writer = nullptr;
    if (CreatePipe(&reader, &writer, nullptr, kSize) == 0) return windows_error("cannot make a pipe");
    return Pipe{Handle(reader), Handle(writer)};
}

std::string Pipe::take_waiting() const {
    DWORD count = 0;
    if (PeekNamedPipe(reader.get(), nullptr, 0, nullptr, &count, nullptr) == 0 || count == 0) return {};
    std::string bytes(count, '\0');
    bytes.resize(ReadFile(reader.get(), bytes.data(), count, &count, nullptr) != 0 ? count : 0);
    return bytes;
}

Result<ProcessGroup> ProcessGroup::start(const Launch& launch) {
    if (launch.arguments.empty()) return Error{"no program to run", EINVAL};
    auto arguments = launch.arguments;
    const auto program = find_program(arguments[0]);
    if (!program) return program.error();
    arguments[0] = *program;
    const auto shell = real().variable("SYSTEMROOT").value_or("C:\\Windows") + "\\System32\\cmd.exe";
    const auto line = is_batch_file(*program) ? batch_command_line(arguments) : command_line(arguments);
    if (!line) return line.error();

    const auto nothing = open_file("NUL", GENERIC_READ | GENERIC_WRITE);
    std::array<Handle, 3> streams;
    for (std::size_t i = 0; i < streams.size(); ++i)
        streams[i] = copy_of(launch.streams[i] != nullptr ? launch.streams[i] : nothing.get(), true);
    STARTUPINFOW startup{.cb = sizeof startup,
                         .dwFlags = STARTF_USESTDHANDLES,
                         .hStdInput = streams[0].get(),
                         .hStdOutput = streams[1].get(),
                         .hStdError = streams[2].get()};
    // A job's own crash dialogs are its business, but no one could answer a helper's.
    const DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT |
                        (launch.shares_console ? 0 : CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP);
    PROCESS_INFORMATION made{};
    if (CreateProcessW(widen(is_batch_file(*program) ? shell : *program).c_str(), widen(*line).data(),
                       nullptr, nullptr, TRUE, flags, environment_block(launch.variables).data(), nullptr,
                       &startup, &made) == 0)
        return windows_error(launch.arguments[0]);
    const Handle thread(made.hThread);
    ProcessGroup group;
    group.process_ = Handle(made.hProcess);
    group.job_ = Handle(CreateJobObjectW(nullptr, nullptr));
    if (limit_job(group.job_.get(), JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE))
        AssignProcessToJobObject(group.job_.get(), made.hProcess);
    ResumeThread(thread.get());
    return group;
}

std::optional<int> ProcessGroup::await_end(std::chrono::milliseconds time) const {
    DWORD code = 0;
    if (WaitForSingleObject(process_.get(), static_cast<DWORD>(time.count())) != WAIT_OBJECT_0)
        return std::nullopt;
    GetExitCodeProcess(process_.get(), &code);
    return static_cast<int>(code);
}

void ProcessGroup::kill() const {
    TerminateJobObject(job_.get(), 1);
    TerminateProcess(process_.get(), 1);
}

void ProcessGroup::set_free() const {
    limit_job(job_.get(), 0);
}

Result<Outcome> run_child(const Child& child, Variables variables) {
    using namespace std::chrono_literals;
    for (const auto& [name, value] : child.variables) {
        variables.erase(name);
        if (value) variables[name] = *value;
    }
    const auto out = Pipe::make();
    const auto err = Pipe::make();
    if (!out || !err) return out ? err.error() : out.error();
    const auto group =
        ProcessGroup::start({child.arguments, variables, {nullptr, out->writer.get(), err->writer.get()}});
    if (!group) return group.error();

    Outcome outcome;
    std::optional<int> status;
    const auto deadline = std::chrono::steady_clock::now() + child.limit;
    while (!status && !outcome.timed_out) {
        status = group->await_end(5ms);
        outcome.out += out->take_waiting().substr(0, child.output_limit - outcome.out.size());
        outcome.err += err->take_waiting().substr(0, child.output_limit - outcome.err.size());
        outcome.timed_out = !status && std::chrono::steady_clock::now() > deadline;
    }
    group->kill();
    outcome.status = status.value_or(1);
    return outcome;
}

std::map<int, ListedProcess> list_processes() {
    std::map<int, ListedProcess> processes;
    const Handle list(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
    PROCESSENTRY32W entry{.dwSize = sizeof entry};
    for (BOOL more = Process32FirstW(list.get(), &entry); more != 0;
         more = Process32NextW(list.get(), &entry))
        processes[static_cast<int>(entry.th32ProcessID)] = {static_cast<int>(entry.th32ParentProcessID),
                                                            narrow(entry.szExeFile)};
    return processes;
}

std::vector<std::string> modules_of(int pid) {
    std::vector<std::string> paths;
    const Handle list(CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, pid));
    MODULEENTRY32W entry{.dwSize = sizeof entry};
    for (BOOL more = Module32FirstW(list.get(), &entry); more != 0; more = Module32NextW(list.get(), &entry))
        paths.push_back(plain_path(entry.szExePath));
    return paths;
}

}  // namespace cuwhy::host
