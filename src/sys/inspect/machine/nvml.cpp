#include "inspect/machine/nvml.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <vector>

#include "inspect/machine/nvml_library.hpp"
#include "knowledge/tables.hpp"
#include "util/byte_size.hpp"
#include "util/path.hpp"

namespace cuwhy::inspect {
namespace {

std::string nvml_error_name(int status) {
    const auto* row = knowledge::find_status("nvml", std::to_string(status));
    return row != nullptr ? std::string(row->name.text()) : fmt::format("NVML error {}", status);
}

void say_processes(const Nvml& nvml, const NvmlGpu& of) {
    const auto& [gpu, device] = of;
    struct Use {
        unsigned pid;
        unsigned long long bytes;
    };
    // The first versions of these calls: every driver has them, with one layout.
    for (const auto* name :
         {"nvmlDeviceGetComputeRunningProcesses", "nvmlDeviceGetGraphicsRunningProcesses"}) {
        std::vector<Use> uses(1024);
        auto count = static_cast<unsigned>(uses.size());
        if (!nvml.ask(name, device, &count, uses.data()) || count > uses.size()) continue;
        uses.resize(count);
        for (const auto& [pid, bytes] : uses)
            say(gpu, "gpu.process", bytes == ~0ULL ? "unknown" : format_bytes(bytes), std::to_string(pid));
    }
}

void say_seat(const Nvml& nvml, const NvmlGpu& gpu) {
    struct {
        std::array<char, 16> old_text;
        unsigned domain, bus, device, model, subsystem;
        std::array<char, 32> text;
    } pci{};
    if (nvml.ask("nvmlDeviceGetPciInfo_v3", gpu.handle, &pci))
        say(gpu.number, "gpu.address",
            fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device));
    if (int mode = 0; nvml.ask("nvmlDeviceGetVirtualizationMode", gpu.handle, &mode))
        say(gpu.number, "gpu.virtual", mode == 1 ? "passthrough" : mode == 2 ? "vgpu" : "");
}

void say_modes(const Nvml& nvml, const NvmlGpu& of) {
    const auto& [gpu, device] = of;
    int mode = 0;
    if (nvml.ask("nvmlDeviceGetComputeMode", device, &mode))
        say(gpu, "gpu.compute_mode", mode == 0 ? "default" : mode == 2 ? "prohibited" : "exclusive");
    unsigned mig = 0, pending = 0, slots = 0;
    if (!nvml.ask("nvmlDeviceGetMigMode", device, &mig, &pending) || mig != 1 ||
        !nvml.ask("nvmlDeviceGetMaxMigDeviceCount", device, &slots))
        return;
    int instances = 0;
    for (unsigned slot = 0; slot < slots; ++slot) {
        void* instance = nullptr;
        const int status = nvml.call("nvmlDeviceGetMigDeviceHandleByIndex", device, slot, &instance);
        if (status == kNvmlNoPermission) return say(gpu, "gpu.mig_instances", "unknown");
        instances += status == kNvmlSuccess ? 1 : 0;
    }
    say(gpu, "gpu.mig_instances", std::to_string(instances));
}

void say_gpu(const Nvml& nvml, const NvmlGpu& of) {
    const auto& [gpu, device] = of;
    say(gpu, "gpu.name", nvml.text("nvmlDeviceGetName", device));
    say(gpu, "gpu.uuid", nvml.text("nvmlDeviceGetUUID", device));
    int major = 0, minor = 0;
    if (nvml.ask("nvmlDeviceGetCudaComputeCapability", device, &major, &minor))
        say(gpu, "gpu.capability", fmt::format("{}.{}", major, minor));
    struct {
        unsigned long long total, free, used;
    } memory{};
    const int status = nvml.call("nvmlDeviceGetMemoryInfo", device, &memory);
    if (status == kNvmlGpuLost || status == kNvmlResetRequired)
        say(gpu, "gpu.status", nvml_error_name(status));
    if (status == kNvmlSuccess) {
        say(gpu, "gpu.memory.total", format_bytes(memory.total));
        say(gpu, "gpu.memory.free", format_bytes(memory.free));
        say(gpu, "gpu.memory.used", format_bytes(memory.used));
    }
    say_seat(nvml, of);
    say_modes(nvml, of);
    say_damage(nvml, of);
    // Under WDDM every window is listed, and none with its memory.
    if (!kOnWindows) say_processes(nvml, of);
}

}  // namespace

void say(const std::string& gpu, const FactName& name, const std::string& value, const std::string& subject) {
    if (value.empty()) return;
    std::fputs(fmt::format("{}\t{}\t{}\t{}\n", gpu, name, subject, value).c_str(), stdout);
    std::fflush(stdout);
}

std::string nvml_library(const host::Host& host) {
    if (!kOnWindows) return "libnvidia-ml.so.1";
    for (auto path : {host.variable("SYSTEMROOT").value_or("") + "/System32/nvml.dll",
                      host.variable("PROGRAMFILES").value_or("") + "/NVIDIA Corporation/NVSMI/nvml.dll"}) {
        if (host.exists(path)) return path;
    }
    return {};
}

void print_nvml_facts() {
    const auto library = host::SharedLibrary::open(nvml_library(host::real()));
    if (!library) return say("-", "nvml.status", "absent");
    const Nvml nvml(*library);
    unsigned count = 0;
    int status = nvml.call("nvmlInit_v2");
    if (status == kNvmlSuccess) status = nvml.call("nvmlDeviceGetCount_v2", &count);
    if (status != kNvmlSuccess) return say("-", "nvml.status", nvml_error_name(status));

    say("-", "driver.version", nvml.text("nvmlSystemGetDriverVersion"));
    int cuda = 0;
    if (nvml.ask("nvmlSystemGetCudaDriverVersion_v2", &cuda) ||
        nvml.ask("nvmlSystemGetCudaDriverVersion", &cuda)) {
        say("-", "driver.cuda", fmt::format("{}.{}", cuda / 1000, cuda % 1000 / 10));
    }
    say("-", "gpu.count", std::to_string(count));
    std::vector<NvmlGpu> gpus;
    for (unsigned index = 0; index < count; ++index) {
        NvmlGpu gpu{std::to_string(index)};
        status = nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &gpu.handle);
        if (status == kNvmlSuccess) {
            say_gpu(nvml, gpus.emplace_back(std::move(gpu)));
        } else {
            say(gpu.number, "gpu.status", nvml_error_name(status));
        }
    }
    // Before the slow questions, so that a driver which is only slow is not taken for one that hangs.
    say("-", "nvml.status", "ok");
    say_links_and_clocks(nvml, gpus);
    nvml.call("nvmlShutdown");
}

}  // namespace cuwhy::inspect
