#include <gtest/gtest.h>
#include <sys/syscall.h>

#include "host/memory_host.hpp"
#include "util/byte_size.hpp"
#include "watch/witness/gpu_memory.hpp"
#include "watch/witness/hang.hpp"
#include "watch/witness/oom_counters.hpp"
#include "watch/witness/process_tree.hpp"
#include "watch/witness/recent_output.hpp"

namespace cuwhy::watch {
namespace {

void add_process(host::MemoryHost& host, int pid, int parent, const std::string& state = "S") {
    const auto stat =
        std::to_string(pid) + " (a) b) " + state + " " + std::to_string(parent) + " 0 0 0 0 0 0 0 0 0 5 5";
    host.add_file(proc_path(pid, "stat"), stat);
    host.add_file(proc_path(pid, "task/" + std::to_string(pid) + "/stat"), stat);
}

TEST(ProcessTree, KeepsOrphansAndLeavesStrangersOut) {
    host::MemoryHost host;
    for (const auto& [pid, parent] : {std::pair{1, 0}, {50, 1}, {7, 60}, {60, 50}, {70, 1}})
        add_process(host, pid, parent);
    ProcessTree tree(host, 50);
    EXPECT_EQ(tree.refresh(), (std::vector{50, 60, 7}));
    host.remove("/proc/60");
    add_process(host, 7, 1);
    add_process(host, 80, 7);
    EXPECT_EQ(tree.refresh(), (std::vector{50, 7, 80}));
}

TEST(KernelEvent, ReadsTheLinesThatConcernJobs) {
    using enum KernelEvent::Kind;
    const std::tuple<const char*, KernelEvent::Kind, int, const char*, const char*> cases[] = {
        {"NVRM: Xid (PCI:0000:9b:00): 119, pid=2024380, name=nvidia-smi, Timeout after 6s", xid, 2024380,
         "nvidia-smi", "119"},
        {"NVRM: Xid (PCI:0000:2d:00): 62, 32344000 0000b670", xid, 0, "", "62"},
        {"Memory cgroup out of memory: Killed process 98 (python3) total-vm:423kB", oom_kill, 98, "python3",
         ""},
        {"pt_main_thread[25]: segfault at 7f ip 00007f7c sp 00007f7c error 4 in "
         "libnccl.so.2[7f7c7ac00000+d3d3000]",
         crash, 25, "pt_main_thread", "libnccl.so.2"},
    };
    for (const auto& [line, kind, pid, name, detail] : cases) {
        const auto event = KernelEvent::parse(std::string("4,17,123,-;") + line);
        ASSERT_TRUE(event) << line;
        EXPECT_EQ(std::tie(event->kind, event->pid, event->process, event->detail, event->text),
                  std::tie(kind, pid, name, detail, line));
    }
    EXPECT_FALSE(KernelEvent::parse("6,1,1,-;EXT4-fs (vda): mounted filesystem"));
}

TEST(OomCounters, TakesTheOwnCountAndTheTightestLimitOfVersionTwo) {
    host::MemoryHost host;
    host.add_file("/proc/self/cgroup", "0::/job/step\n");
    host.add_file("/sys/fs/cgroup/job/step/memory.events", "oom 9\noom_kill 2\noom_group_kill 0\n");
    host.add_file("/sys/fs/cgroup/job/step/memory.max", "max\n");
    host.add_file("/sys/fs/cgroup/job/memory.events", "oom_kill 5\n");
    host.add_file("/sys/fs/cgroup/job/memory.max", "1024\n");
    const auto counters = OomCounters::read(host);
    EXPECT_EQ(counters.in_cgroup, 2);
    EXPECT_EQ(counters.limit, 1024);
    EXPECT_FALSE(counters.on_machine);
}

TEST(OomCounters, FindsAContainersCgroupAtTheMountOfVersionOne) {
    host::MemoryHost host;
    host.add_file("/proc/self/cgroup", "4:memory:/docker/abc\n0::/\n");
    host.add_file("/sys/fs/cgroup/memory/memory.oom_control",
                  "oom_kill_disable 0\nunder_oom 0\noom_kill 3\n");
    host.add_file("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    EXPECT_EQ(OomCounters::read(host).in_cgroup, 3);
    EXPECT_FALSE(OomCounters::read(host).limit);
}

std::string hang_of(
    host::MemoryHost& host, bool known_silent, const std::function<void(Duration)>& pause = [](Duration) {}) {
    Testimony testimony;
    tell_of_hang(host, sample_activity(host, 9, pause), known_silent, testimony);
    return testimony.evidence.symptoms.empty() ? "" : testimony.evidence.symptoms[0].signature.str();
}

TEST(Hang, AnUninterruptibleWaitCountsOnlyInTheDriver) {
    const std::tuple<const char*, std::string, bool> cases[] = {
        {"wchan", "uvm_gpu_retain_by_uuid", true},
        {"stack", "[<0>] mutex_lock+0x34/0x40\n[<0>] uvm_ioctl+0x13e0/0x16f0 [nvidia_uvm]\n", true},
        {"syscall", std::to_string(SYS_ioctl) + " 0xc 0x0", true},
        {"syscall", std::to_string(SYS_ioctl) + " 0x3 0x0", false},
        {"wchan", "nvme_wait_ready", false},
    };
    for (const auto& [file, content, stuck] : cases) {
        host::MemoryHost host;
        add_process(host, 9, 1, "D");
        host.add_link("/proc/9/fd/12", "/dev/nvidiactl");
        host.add_file(std::string("/proc/9/task/9/") + file, content);
        EXPECT_EQ(hang_of(host, false), stuck ? "witness-hang-in-driver" : "") << content;

        int switches = 0;  // as a busy job has, which enters the driver again and again
        EXPECT_EQ(hang_of(host, false,
                          [&](Duration) {
                              host.add_file("/proc/9/task/9/status",
                                            "voluntary_ctxt_switches:\t" + std::to_string(++switches));
                          }),
                  "");
    }
}

TEST(Hang, ARankThatSleepsWaitsForNoPeerWhateverTheKernelCallsASleep) {
    const std::tuple<const char*, std::string, bool> cases[] = {
        {"hrtimer_nanosleep", "", true},
        {"do_select", std::to_string(SYS_pselect6) + " 0x0 0x0", true},
        {"do_select", std::to_string(SYS_pselect6) + " 0x5 0x7ffc10", false},
        {"do_select", "", false},
        {"poll_schedule_timeout.constprop.0", std::to_string(SYS_pselect6) + " 0x0 0x0", true},
        {"poll_schedule_timeout.constprop.0", std::to_string(SYS_pselect6) + " 0x5 0x7ffc10", false},
        {"poll_schedule_timeout.constprop.0", std::to_string(SYS_ppoll) + " 0x7ffc10 0x1", false},
        {"poll_schedule_timeout.constprop.0", "", false},
    };
    for (const auto& [waits_in, call, sleeps] : cases) {
        host::MemoryHost host;
        add_process(host, 9, 1);
        host.add_file("/proc/9/task/9/wchan", waits_in);
        if (!call.empty()) host.add_file("/proc/9/task/9/syscall", call);
        host.add_file("/proc/9/task/10/stat", "10 (pt_nccl_watchdg) S 1 0 0 0 0 0 0 0 0 0 0 0");
        EXPECT_EQ(sample_activity(host, 9, [](Duration) {}).at(0).main_thread_sleeps, sleeps)
            << waits_in << call;
        EXPECT_EQ(hang_of(host, true), sleeps ? "" : "witness-hang-peer") << waits_in << call;
    }
}

TEST(Hang, ASpinningRankCountsOnlyInASilentJob) {
    host::MemoryHost host;
    add_process(host, 9, 1, "R");
    host.add_file("/proc/9/task/10/stat", "10 (pt_nccl_watchdg) S 1 0 0 0 0 0 0 0 0 0 0 0");
    EXPECT_EQ(hang_of(host, true), "witness-hang-peer");
    EXPECT_EQ(hang_of(host, false), "");
}

Facts card(const std::string& used) {
    return Facts({{.name = "gpu.memory.total", .value = "20 GiB", .place = {.gpu = 0}},
                  {.name = "gpu.memory.used", .value = used, .place = {.gpu = 0}}});
}

TEST(GpuMemory, TellsHowTheCardStoodBeforeTheEnd) {
    // In use before and after the end; then the job's share, and what others hold, as they are told.
    const std::array<std::string, 4> cases[] = {{"19 GiB", "0 GiB", "19 GiB", ""},
                                                {"19 GiB", "17 GiB", "2 GiB", ""},
                                                {"", "17 GiB", "", "17 GiB"},
                                                {"3 GiB", "0 GiB", "", ""}};
    for (const auto& [before, after, own, others] : cases) {
        Facts machine = card(after);
        Testimony testimony;
        tell_of_gpu_memory({.gpus = before.empty() ? Facts{} : card(before)}, machine, testimony);
        EXPECT_EQ(testimony.evidence.facts.bytes("memory.process"), parse_bytes(own)) << before << after;
        EXPECT_EQ(testimony.evidence.facts.bytes("gpu.memory.used"), parse_bytes(others)) << before << after;
        EXPECT_FALSE(machine.has("gpu.memory.used"));
    }
}

TEST(GpuMemory, TheJobsOwnStragglersAreNotOthers) {
    Facts machine = card("17 GiB");
    machine.add({.name = "gpu.process", .value = "17 GiB", .subject = "42 python", .place = {.gpu = 0}});
    Testimony testimony;
    tell_of_gpu_memory({.processes = {{42, "python"}}}, machine, testimony);
    EXPECT_FALSE(testimony.evidence.facts.has("gpu.memory.used") || machine.has("gpu.process"));
}

TEST(RecentOutput, KeepsTheLineNumbersOfTheWholeStream) {
    RecentOutput recent;
    for (int line = 0; line < 6000; ++line) recent.write(std::string(99, 'x') + "\n");
    recent.write("CUDA error: no kernel image is available for execution on the device\n");
    EXPECT_EQ(recent.read("output").symptoms.at(0).place.line, 6001U);
}

}  // namespace
}  // namespace cuwhy::watch
