#include "watch/witness/activity.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "host/net/sockets.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "watch/witness/lookout.hpp"
#include "watch/witness/process_tree.hpp"

namespace cuwhy::watch {
namespace {

constexpr Duration kMoment(500);
constexpr int kMoments = 3;
constexpr std::size_t kMostSampled = 256;
// Of the 150 that one thread could use, which it gets only on an idle machine.
constexpr std::int64_t kBusyTicks = 20;
// In one moment: more than a few lines of a log, and more than starting a few programs reads.
constexpr std::int64_t kBytesWrittenAtWork = 2 << 10;
constexpr std::int64_t kBytesReadAtWork = 64 << 10;
// In all moments: more than time-outs of half a second would give.
constexpr std::int64_t kWakingsOfAConversation = 6;

struct ThreadState {
    TaskStat stat;
    std::string waits_in;
    std::string switches;  // which change whenever it has run
};
struct ProcessState {
    std::map<int, ThreadState> threads;
    std::set<std::string> connecting;
    std::int64_t bytes_read = 0;
    std::int64_t bytes_written = 0;
};

// /proc/net/tcp writes an address as 32-bit words in the CPU's byte order.
std::string readable_address(std::string_view field) {
    const auto colon = std::min(field.find(':'), field.size());
    std::array<std::uint32_t, 4> address{};
    for (std::size_t i = 0; i < address.size() && 8 * i < colon; ++i)
        address[i] = from_hex(field.substr(8 * i, 8));
    return host::address_text(address.data(), colon != 8) +
           (" port " + std::to_string(from_hex(field.substr(std::min(colon + 1, field.size())))));
}

std::set<std::string> unanswered_connections(const host::Host& host, int pid) {
    constexpr std::string_view kSynSent = "02";
    std::map<std::string, std::string> by_socket;
    for (const char* table : {"net/tcp", "net/tcp6"}) {
        const auto text = host.read(proc_path(pid, table)).value_or("");
        for (const auto line : words(text, "\n")) {
            const auto fields = words(line);
            if (fields.size() > 9 && fields[3] == kSynSent)
                by_socket["socket:[" + std::string(fields[9]) + "]"] = readable_address(fields[2]);
        }
    }
    std::set<std::string> addresses;
    if (by_socket.empty()) return addresses;
    for (const auto& entry : host.list(proc_path(pid, "fd")).value_or({})) {
        const auto socket = by_socket.find(host.read_link(proc_path(pid, "fd/" + entry.name)).value_or(""));
        if (socket != by_socket.end()) addresses.insert(socket->second);
    }
    return addresses;
}

std::string read_of_thread(const host::Host& host, int pid, int thread, const char* entry) {
    return host.read(proc_path(pid, "task/" + std::to_string(thread) + "/" + entry)).value_or("");
}

ProcessState state_of(const host::Host& host, int pid) {
    const auto counters = host.read(proc_path(pid, "io")).value_or("");
    ProcessState state{.connecting = unanswered_connections(host, pid),
                       .bytes_read = parse_integer(keyed_value(counters, "rchar:")).value_or(0),
                       .bytes_written = parse_integer(keyed_value(counters, "wchar:")).value_or(0)};
    for (const auto& entry : host.list(proc_path(pid, "task")).value_or({})) {
        const int thread = static_cast<int>(parse_integer(entry.name).value_or(0));
        const auto stat = TaskStat::parse(read_of_thread(host, pid, thread, "stat"));
        if (!stat) continue;
        const auto status = read_of_thread(host, pid, thread, "status");
        state.threads[thread] = {*stat, read_of_thread(host, pid, thread, "wchan"),
                                 std::string(keyed_value(status, "voluntary_ctxt_switches:"))};
    }
    return state;
}

struct SystemCall {
    std::int64_t number = -1;
    std::uint64_t first_argument = 0;
};

// Only who may trace the thread can read this.
SystemCall system_call_of(const host::Host& host, int pid, int thread) {
    const auto text = read_of_thread(host, pid, thread, "syscall");
    const auto fields = words(text);
    if (fields.size() < 2) return {};
    return {parse_integer(fields[0]).value_or(-1), from_hex(fields[1])};
}

// Each of the three signs needs a different permission.
std::string place_in_driver(const host::Host& host, int pid, int thread, const std::string& waits_in) {
    static const Pattern kDriverFunction("^(_nv|nv_|nvidia|nvkms_|uvm_|os_acquire_)");
    static const Pattern kDriverFrame(R"((\w+)\S* \[nvidia\w*\])");
    if (kDriverFunction.found_in(waits_in)) return waits_in;
    const auto stack = read_of_thread(host, pid, thread, "stack");
    if (const auto frame = kDriverFrame.search(stack)) return std::string((*frame)[1]);
    const auto call = system_call_of(host, pid, thread);
    if (!is_ioctl(call.number)) return {};
    const auto device =
        host.read_link(proc_path(pid, "fd/" + std::to_string(call.first_argument))).value_or("");
    return device.starts_with("/dev/nvidia") ? "an ioctl on " + device : "";
}

// Python sleeps in a `select` of no files until 3.11. Some kernels give that wait the same name as a `poll`.
bool is_asleep(const host::Host& host, int pid, const std::string& waits_in) {
    if (contains(waits_in, "nanosleep")) return true;
    if (!contains(waits_in, "poll") && !contains(waits_in, "select")) return false;
    const auto call = system_call_of(host, pid, pid);
    return is_select(call.number) && call.first_argument == 0;
}

// A single burst may be a monitor's.
bool moves_data(const std::vector<ProcessState>& states) {
    int moments = 0;
    for (std::size_t at = 1; at < states.size(); ++at) {
        if (states[at].bytes_written - states[at - 1].bytes_written >= kBytesWrittenAtWork ||
            states[at].bytes_read - states[at - 1].bytes_read >= kBytesReadAtWork)
            ++moments;
    }
    return moments > 1;
}

// /proc counts no bytes that come through a socket. The libraries' own threads poll theirs all the time.
bool may_await_an_answer(const ThreadState& thread) {
    static const Pattern of_a_library("gloo|^pt_nccl|^pt_tcpstore|^NCCL|^cuda");
    static const Pattern of_input("poll|sk_wait|wait_woken|pipe_read|unix_stream");
    return of_input.found_in(thread.waits_in) && !of_a_library.found_in(thread.stat.name);
}

Activity activity_of(const host::Host& host, int pid, const std::vector<ProcessState>& states) {
    Activity activity{.pid = pid, .moves_data = moves_data(states)};
    std::int64_t ticks = 0;
    for (const auto& entry : states.back().threads) {
        const int thread = entry.first;
        const ThreadState& last = entry.second;
        const bool stayed = std::all_of(states.begin(), states.end(), [&](const ProcessState& state) {
            const auto then = state.threads.find(thread);
            return then != state.threads.end() && then->second.stat.state == last.stat.state &&
                   then->second.waits_in == last.waits_in &&
                   (last.stat.state != 'D' || then->second.switches == last.switches);
        });
        const auto first = states.front().threads.find(thread);
        const ThreadState before = first == states.front().threads.end() ? ThreadState{} : first->second;
        const auto own_ticks = last.stat.cpu_ticks - before.stat.cpu_ticks;
        const bool kept_running = stayed && last.stat.state == 'R';
        const auto wakings =
            parse_integer(last.switches).value_or(0) - parse_integer(before.switches).value_or(0);
        ticks += own_ticks;
        activity.converses |= wakings >= kWakingsOfAConversation && may_await_an_answer(last);
        activity.busy |= kept_running;
        activity.has_gloo_threads |= contains(last.stat.name, "gloo");
        activity.has_collective_threads |= last.stat.name.starts_with("pt_nccl_");
        if (stayed && last.stat.state == 'D' && activity.driver_wait.empty())
            activity.driver_wait = place_in_driver(host, pid, thread, last.waits_in);
        if (thread != pid) continue;
        activity.main_thread_is_busy = kept_running || own_ticks >= kBusyTicks;
        activity.wakings = wakings;
        activity.parent = last.stat.parent;
        activity.name = last.stat.name;
        activity.state = last.stat.state;
        if (stayed && last.waits_in != "0") activity.waits_in = last.waits_in;
        activity.main_thread_sleeps = is_asleep(host, pid, activity.waits_in);
    }
    activity.busy |= ticks >= kBusyTicks;
    for (const auto& address : states.back().connecting) {
        if (states.front().connecting.contains(address)) activity.connecting_to = address;
    }
    return activity;
}

}  // namespace

std::vector<Activity> sample_activity(const host::Host& host, int pid,
                                      const std::function<void(Duration)>& pause) {
    return sample_activity(host, ProcessTree(host, pid).refresh(), pause);
}

std::vector<Activity> sample_activity(const host::Host& host, std::vector<int> pids,
                                      const std::function<void(Duration)>& pause) {
    pids.resize(std::min(pids.size(), kMostSampled));
    std::map<int, std::vector<ProcessState>> states;
    for (int moment = 0; moment <= kMoments; ++moment) {
        if (moment > 0) pause(kMoment);
        for (const int member : pids) states[member].push_back(state_of(host, member));
    }
    std::vector<Activity> activities;
    for (const int member : pids) {
        if (!states[member].back().threads.empty())
            activities.push_back(activity_of(host, member, states[member]));
    }
    return activities;
}

}  // namespace cuwhy::watch
