#include "host/linux/real_child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "host/c_strings.hpp"
#include "host/descriptor.hpp"

namespace cuwhy::host {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

struct Capture {
    Descriptor reader;
    Descriptor writer;
    std::string text;
};
using Captures = std::array<Capture, 2>;

Result<pid_t> spawn(std::vector<std::string> arguments, const Variables& variables, Captures& captures) {
    for (auto& capture : captures) {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_error(arguments[0], errno);
        capture.reader = Descriptor(ends[0]);
        capture.writer = Descriptor(ends[1]);
    }
    auto settings = settings_of(variables);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, captures[0].writer.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, captures[1].writer.get(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t pid = 0;
    const int code = posix_spawnp(&pid, arguments[0].c_str(), &actions, nullptr, c_strings(arguments).data(),
                                  c_strings(settings).data());
    posix_spawn_file_actions_destroy(&actions);
    for (auto& capture : captures) capture.writer.close();
    if (code != 0) return system_error(arguments[0], code);
    return pid;
}

// Whether either stream had anything to say within `wait`.
bool collect(Captures& captures, milliseconds wait, std::size_t limit) {
    std::array<pollfd, 2> polled{
        {{captures[0].reader.get(), POLLIN, 0}, {captures[1].reader.get(), POLLIN, 0}}};
    if (poll(polled.data(), polled.size(), static_cast<int>(wait.count())) <= 0) return false;
    for (std::size_t i = 0; i < polled.size(); ++i) {
        if (polled[i].revents == 0) continue;
        std::array<char, 65536> buffer;
        const auto count = ::read(polled[i].fd, buffer.data(), buffer.size());
        auto& text = captures[i].text;
        if (count > 0) {
            text.append(buffer.data(), std::min<std::size_t>(count, limit - text.size()));
        } else if (count == 0 || errno != EINTR) {
            captures[i].reader.close();
        }
    }
    return true;
}

// The wait status, if the child ends in time. Its own children may keep the pipes open for ever.
std::optional<int> await_end(pid_t pid, Captures& captures, milliseconds time, std::size_t limit) {
    const auto deadline = Clock::now() + time;
    while (Clock::now() < deadline) {
        collect(captures, milliseconds(captures[0].reader || captures[1].reader ? 20 : 1), limit);
        int status = 0;
        if (waitpid(pid, &status, WNOHANG) == 0) continue;
        while (collect(captures, milliseconds(0), limit) && Clock::now() < deadline) continue;
        return status;
    }
    return std::nullopt;
}

}  // namespace

Result<Outcome> run_child(const Child& child, Variables variables) {
    if (child.arguments.empty()) return Error{"no program to run", EINVAL};
    for (const auto& [name, value] : child.variables) {
        variables.erase(name);
        if (value) variables[name] = *value;
    }
    Captures captures;
    const auto pid = spawn(child.arguments, variables, captures);
    if (!pid) return pid.error();

    auto status = await_end(*pid, captures, child.limit, child.output_limit);
    Outcome outcome{.timed_out = !status};
    // A child that is stuck inside a driver survives even SIGKILL, so no wait is unbounded.
    for (const int signal : {SIGTERM, SIGKILL}) {
        if (status) break;
        kill(*pid, signal);
        status = await_end(*pid, captures, milliseconds(500), child.output_limit);
    }
    outcome.signal = !status ? SIGKILL : WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
    outcome.status = outcome.signal != 0 ? 128 + outcome.signal : WEXITSTATUS(*status);
    outcome.out = std::move(captures[0].text);
    outcome.err = std::move(captures[1].text);
    return outcome;
}

}  // namespace cuwhy::host
