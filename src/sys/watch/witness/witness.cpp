#include "watch/witness/witness.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "watch/witness/libraries.hpp"
#include "watch/witness/lookout.hpp"
#include "watch/witness/oom_counters.hpp"

namespace cuwhy::watch {
namespace {

constexpr std::size_t kMostProcesses = 4096;
constexpr std::size_t kMostLibraries = 256;
constexpr std::size_t kMostEvents = 64;
constexpr Duration kShortestPause(20);
constexpr Duration kLongestPause(2000);
constexpr Duration kShortestGpuPause(2000);
constexpr Duration kLongestGpuPause(30'000);

}  // namespace

bool Observations::is_the_jobs(int pid, std::string_view name) const {
    if (ids_are_the_kernels) return processes.contains(pid);
    return std::any_of(processes.begin(), processes.end(),
                       [&](const auto& process) { return process.second == name; });
}

class Witness::State {
public:
    explicit State(Errands errands) : errands_(std::move(errands)) {
        seen_.ids_are_the_kernels = ids_are_the_kernels(host_);
        seen_.oom_kills_are_counted = counters_.in_cgroup || counters_.on_machine;
    }

    void follow(int pid) {
        if (!shows_our_processes(host_)) return;
        const auto lookout = Lookout::of(host_, pid);
        const auto start = Clock::now();
        auto last_chores = start;
        for (auto next_gpu_look = start; !ended;) {
            const auto before = Clock::now();
            const bool uses_driver = add(lookout->look());
            if (since(last_chores) >= std::chrono::seconds(1)) {
                last_chores = before;
                read_kernel();
                errands_.now_and_then();
            }
            const auto pause =
                std::max(std::clamp(since(start) / 20, kShortestPause, kLongestPause), 10 * since(before));
            if (uses_driver && errands_.ask_gpus && Clock::now() >= next_gpu_look) {
                look_at_gpus();
                next_gpu_look =
                    Clock::now() + std::clamp(since(start) / 10, kShortestGpuPause, kLongestGpuPause);
            }
            std::this_thread::sleep_for(pause);
        }
    }

    // Whether the job has loaded the driver.
    bool add(Observations news) {
        const std::lock_guard lock(mutex_);
        if (seen_.processes.size() > kMostProcesses) seen_.processes.clear();
        for (auto& [pid, name] : news.processes) seen_.processes[pid] = std::move(name);
        if (seen_.libraries.size() < kMostLibraries) seen_.libraries.merge(news.libraries);
        if (!news.variables.empty()) {
            seen_.variables = std::move(news.variables);
            seen_.program = std::move(news.program);
            seen_.program_libraries = std::move(news.program_libraries);
        }
        return !library_named(seen_.libraries, "libcuda.").empty();
    }

    void read_kernel() {
        const std::lock_guard lock(mutex_);
        auto& events = seen_.kernel_events;
        for (auto& event : kernel_log_.take_new()) {
            // The first Xids of a storm name its cause.
            if (events.size() >= kMostEvents)
                events.erase(events.begin() +
                             (since(events[0].when) > std::chrono::minutes(1) ? 0 : kMostEvents / 2));
            events.push_back(std::move(event));
        }
        const auto now = OomCounters::read(host_);
        if (now.in_cgroup > counters_.in_cgroup) seen_.last_cgroup_oom = Clock::now();
        if (now.on_machine > counters_.on_machine) seen_.last_machine_oom = Clock::now();
        seen_.memory_limit = now.limit;
        counters_ = now;
    }

    Observations copy() {
        const std::lock_guard lock(mutex_);
        return seen_;
    }

    std::atomic<bool> ended = false;

private:
    // A driver that gives no answer is not asked again: each question could leave a stuck process.
    void look_at_gpus() {
        Facts gpus = errands_.ask_gpus();
        if (!gpus.has("gpu.memory.total")) errands_.ask_gpus = nullptr;
        const std::lock_guard lock(mutex_);
        if (errands_.ask_gpus) seen_.gpus = std::move(gpus);
    }

    const host::Host& host_ = host::real();
    Errands errands_;
    std::mutex mutex_;
    Observations seen_;
    KernelLog kernel_log_;
    OomCounters counters_ = OomCounters::read(host_);
};

Witness::Witness(Errands errands) : state_(std::make_shared<State>(std::move(errands))) {}

Witness::~Witness() {
    state_->ended = true;
}

void Witness::start(int pid) {
    state_->add({.processes = {{pid, "?"}}});
    std::thread([state = state_, pid] { state->follow(pid); }).detach();
}

Observations Witness::observations() {
    state_->read_kernel();
    return state_->copy();
}

Observations observe(const host::Host& host, int pid) {
    Observations seen = Lookout::of(host, pid)->look();
    seen.ids_are_the_kernels = ids_are_the_kernels(host);
    return seen;
}

}  // namespace cuwhy::watch
