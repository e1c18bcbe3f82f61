#include "app/check.hpp"

#include <gtest/gtest.h>

#include "host/memory_host.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

using host::MemoryHost;

// The least that the loader takes for an x86-64 library: a header and one segment.
std::string smallest_library() {
    std::string bytes = std::string("\177ELF\2\1") + std::string(114, '\0');
    for (const auto& [at, value] : {std::pair(16, 3), {18, 62}, {32, 64}, {54, 56}, {56, 1}, {64, 1}})
        bytes[at] = static_cast<char>(value);
    return bytes;
}

// A workstation with one RTX 3090 and nothing wrong.
struct Workstation : MemoryHost {
    Workstation() {
        environment = {{"HOME", "/home/u"}};
        add_folder("/home/u");
        add_folder("/proc/self");
        add_file("/proc/uptime", "200000.5 1\n");
        add_file("/proc/sys/kernel/osrelease", "6.8.0\n");
        add_file("/proc/driver/nvidia/version",
                 "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.15  Release Build\n");
        add_card("0000:01:00.0", "0x030000", "0x2204");
        for (const auto* device : {"/dev/nvidiactl", "/dev/nvidia0", "/dev/nvidia-uvm"})
            add_device(device).info.uid = 0;
        install_driver("/usr/lib", "550.54.15");
    }

    void add_card(const std::string& address, const char* kind, const char* id,
                  const std::string& driver = "nvidia") {
        const auto device = "/sys/bus/pci/devices/" + address;
        add_file(device + "/vendor", "0x10de\n");
        add_file(device + "/class", kind);
        add_file(device + "/device", id);
        add_link(device + "/driver", "../../drivers/" + driver);
    }
    void install_driver(const std::string& folder, const std::string& version) {
        add_file(folder + "/libcuda.so." + version, smallest_library());
        add_link(folder + "/libcuda.so.1", "libcuda.so." + version);
    }
    void use_compat(const std::string& version) {
        install_driver("/cuda/compat", version);
        environment["LD_LIBRARY_PATH"] = "/cuda/compat";
    }
    void log(const std::string& text) {
        programs = [text](const host::Child&) { return host::Outcome{.out = text}; };
    }
    void install_torch(const std::string& site, const std::string& version) {
        add_file(site + "/torch/version.py", "__version__ = '" + version + "'\ncuda = '12.4'\n");
    }
    void install_python(const std::string& prefix) {
        add_file(prefix + "/bin/python3.11", "", 0755);
        add_link(prefix + "/bin/python3", "python3.11");
        add_folder(prefix + "/lib/python3.11/site-packages");
    }
};

struct MachineCase {
    const char* name;
    void (*change)(Workstation&);
    const char* causes;  // of the faults that are likely or more
    const char* words = "";
};

void unload_module(Workstation& machine) {
    machine.remove("/proc/driver");
}

const MachineCase kMachineCases[] = {
    {"healthy", [](Workstation&) {}, ""},
    {"no card",
     [](Workstation& m) {
         unload_module(m);
         m.remove("/sys/bus/pci/devices/0000:01:00.0");
     },
     "no-gpu"},
    {"nouveau",
     [](Workstation& m) {
         unload_module(m);
         m.add_card("0000:01:00.0", "0x030000", "0x2204", "nouveau");
     },
     "driver-missing", "nouveau"},
    {"kernel update",
     [](Workstation& m) {
         unload_module(m);
         m.add_file("/lib/modules/6.5.0/modules.dep", "updates/dkms/nvidia.ko:");
     },
     "driver-missing", "other kernels"},
    {"secure boot",
     [](Workstation& m) {
         unload_module(m);
         m.add_file("/lib/modules/6.8.0/modules.dep", "updates/dkms/nvidia.ko.zst:");
         m.add_file("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c",
                    std::string("\6\0\0\0\1", 5));
     },
     "driver-missing", "Secure Boot"},
    {"upgrade without reboot", [](Workstation& m) { m.install_driver("/usr/lib", "550.90.07"); },
     "driver-library-mismatch", "550.90.07"},
    {"compat on a GeForce", [](Workstation& m) { m.use_compat("570.86.10"); }, "driver-library-mismatch",
     "LD_LIBRARY_PATH"},
    {"compat on an A100",
     [](Workstation& m) {
         m.use_compat("570.86.10");
         m.add_card("0000:01:00.0", "0x030200", "0x20b0");
     },
     ""},
    {"older compat",
     [](Workstation& m) {
         m.use_compat("530.30.02");
         m.add_card("0000:01:00.0", "0x030200", "0x20b0");
     },
     "driver-library-mismatch"},
    {"no libraries", [](Workstation& m) { m.remove("/usr/lib"); }, "driver-missing", "libcuda.so.1"},
    {"device of another group",
     [](Workstation& m) { m.nodes["/dev/nvidiactl"].info = {.mode = 0660, .gid = 44}; }, "device-permission",
     "/dev/nvidiactl"},
    {"uvm not yet made", [](Workstation& m) { m.remove("/dev/nvidia-uvm"); }, ""},
    {"container without --gpus",
     [](Workstation& m) {
         m.add_file("/.dockerenv");
         m.remove("/dev");
         m.remove("/usr/lib");
     },
     "gpu-not-exposed"},
    {"wsl",
     [](Workstation& m) {
         m.remove("/sys");
         unload_module(m);
         m.add_file("/proc/sys/kernel/osrelease", "5.15-microsoft-standard-WSL2");
         m.add_device("/dev/dxg");
     },
     ""},
    {"jetson",
     [](Workstation& m) {
         m.remove("/sys");
         unload_module(m);
         m.add_file("/etc/nv_tegra_release");
         m.add_device("/dev/nvmap");
     },
     ""},
    {"fabric manager stopped",
     [](Workstation& m) {
         m.add_card("0000:05:00.0", "0x068000", "0x22a3");
         m.add_file("/proc/1/comm", "systemd\n");
     },
     "fabric-manager"},
    {"fabric manager running",
     [](Workstation& m) {
         m.add_card("0000:05:00.0", "0x068000", "0x22a3");
         m.add_file("/proc/1/comm", "systemd\n");
         m.add_file("/proc/77/comm", "nv-fabricmanage\n");
     },
     ""},
    {"recent Xid 79",
     [](Workstation& m) {
         m.log("[199000.1] NVRM: Xid (PCI:0000:01:00): 79, pid=1, GPU has fallen off the bus.\n");
     },
     "hardware-fault", "Xid 79"},
    {"old Xid 79, and a program's 31",
     [](Workstation& m) {
         m.log("[  5.1] NVRM: Xid (PCI:0000:01:00): 79, x\n[199000.1] NVRM: Xid (PCI:0000:01:00): 31, x\n");
     },
     ""},
    {"hidden", [](Workstation& m) { m.environment["CUDA_VISIBLE_DEVICES"] = "-1"; }, "gpu-not-exposed"},
    {"root's cache", [](Workstation& m) { m.add_folder("/home/u/.nv", 0700).info.uid = 0; }, "jit-cache"},
    {"root's entry in the cache",
     [](Workstation& m) { m.add_file("/home/u/.nv/ComputeCache/a/b/c", "x", 0600).info.uid = 0; },
     "jit-cache"},
    {"root's cache, moved away from",
     [](Workstation& m) {
         m.add_folder("/home/u/.nv", 0700).info.uid = 0;
         m.environment["CUDA_CACHE_PATH"] = "/home/u/c";
     },
     ""},
    {"an empty file beside the cache's entries",
     [](Workstation& m) {
         m.add_file("/home/u/nvme/data/__init__.py", "");
         m.environment["CUDA_CACHE_PATH"] = "/home/u/nvme";
         for (const auto* own : {"/home/u/nvme", "/home/u/nvme/data"}) m.add_folder(own, 0777);
     },
     ""},
    {"read-only home", [](Workstation& m) { m.add_folder("/home/u", 0555); }, ""},
};

TEST(Check, JudgesTheMachine) {
    for (const auto& [name, change, causes, words] : kMachineCases) {
        Workstation machine;
        change(machine);
        const auto report = check({}, {}, machine);
        std::vector<std::string> found;
        for (const auto& fault : report->diagnoses) found.push_back(fault.cause.str());
        EXPECT_EQ(join(found, " "), causes) << name;
        EXPECT_EQ(has_fault(*report), !found.empty()) << name;
        EXPECT_TRUE(found.empty() || contains(report->diagnoses[0].summary, words)) << name;
    }
}

TEST(Check, LeavesOutAGpuThatTheJobWillNotUse) {
    Workstation machine;
    machine.add_card("0000:00:00.0", "0x030000", "0x1004");  // a GTX 780, for the screen
    machine.install_python("/usr");
    machine.install_torch("/usr/lib/python3.11/site-packages", "2.5.1+cu124");
    machine.environment["PATH"] = "/usr/bin";
    EXPECT_TRUE(has_fault(*check({}, {}, machine)));
    machine.environment["CUDA_VISIBLE_DEVICES"] = "0";
    EXPECT_FALSE(has_fault(*check({}, {}, machine)));
}

TEST(Check, DoesNotCallTheUnreadableHealthy) {
    Workstation machine;
    machine.install_python("/env");
    machine.add_folder("/env/lib/python3.11/site-packages", 0);
    const auto report = check({.env = "/env"}, {}, machine);
    ASSERT_FALSE(report->warnings.empty());
    EXPECT_TRUE(contains(report->warnings[0], "Permission denied"));
    EXPECT_TRUE(contains(all_well(*report), "in what could be read"));
}

TEST(Inspect, FindsTheTorchThatPythonWould) {
    Workstation machine;
    const auto torch = [&machine] {
        return std::string(describe_machine({.here = true}, {}, machine)->facts.value("torch.version"));
    };
    for (const auto& [prefix, version] :
         {std::pair("/usr", "1"), {"/p/versions/3.11.7", "2"}, {"/conda", "3"}, {"/home/u/.local", "4"}}) {
        machine.install_python(prefix);
        machine.install_torch(std::string(prefix) + "/lib/python3.11/site-packages", version);
    }
    machine.environment.insert({{"PATH", "/p/shims:/usr/bin"}, {"PYTHONNOUSERSITE", "1"}});
    EXPECT_EQ(torch(), "1");
    machine.add_file("/.python-version", "3.11\n");
    EXPECT_EQ(torch(), "2");
    machine.environment["CONDA_PREFIX"] = "/conda";
    EXPECT_EQ(torch(), "3");
    machine.environment.erase("PYTHONNOUSERSITE");
    EXPECT_EQ(torch(), "4");

    machine.install_python("/venv");
    machine.add_file("/venv/pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n");
    machine.environment["VIRTUAL_ENV"] = "/venv";
    EXPECT_EQ(torch(), "");
    machine.install_torch("/src", "5");
    machine.add_file("/venv/lib/python3.11/site-packages/easy-install.pth", "import sys\n/src\n");
    EXPECT_EQ(torch(), "5");
    machine.install_torch("/extra", "6");
    machine.environment["PYTHONPATH"] = "/extra";
    EXPECT_EQ(torch(), "6");
}

}  // namespace
}  // namespace cuwhy::app
