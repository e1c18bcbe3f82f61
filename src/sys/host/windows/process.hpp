#pragma once

#include <array>

#include "host/host.hpp"
#include "host/windows/win32.hpp"

namespace cuwhy::host {

// With their names in capitals, since Windows ignores the case.
Variables own_variables();
Handle copy_of(HANDLE handle, bool inheritable = false);

struct Pipe {
    Handle reader;
    Handle writer;

    static Result<Pipe> make();
    // What has come, without waiting.
    std::string take_waiting() const;
};

struct Launch {
    std::vector<std::string> arguments;  // the first is the program; a bare name is looked up on our PATH
    Variables variables;
    std::array<HANDLE, 3> streams{};  // its input, output and errors; null for nothing
    bool shares_console = false;      // and with it, Ctrl-C
};

// A program with all that it starts. They end with this object, or with cuwhy.
class ProcessGroup {
public:
    static Result<ProcessGroup> start(const Launch& launch);

    int pid() const { return static_cast<int>(GetProcessId(process_.get())); }
    // The first program's exit code, if it ends in time.
    std::optional<int> await_end(std::chrono::milliseconds time) const;
    void kill() const;
    // Lets what still runs outlive us.
    void set_free() const;

private:
    Handle process_;
    Handle job_;
};

// Host::run for this machine; `variables` is the environment that the child's changes apply to.
Result<Outcome> run_child(const Child& child, Variables variables);

struct ListedProcess {
    int parent = 0;  // it may have ended, and its id be another's
    std::string name;
};

std::map<int, ListedProcess> list_processes();
// The paths of its program and its DLLs, in that order.
std::vector<std::string> modules_of(int pid);

}  // namespace cuwhy::host
