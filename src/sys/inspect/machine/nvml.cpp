#include "inspect/machine/nvml.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <vector>

#include "knowledge/tables.hpp"
#include "util/byte_size.hpp"

// The declarations follow nvml.h, which the build does not need.
namespace cuwhy::inspect {
namespace {

constexpr int kNvmlSuccess = 0, kNvmlNoFunction = 13, kNvmlGpuLost = 15, kNvmlResetRequired = 16;
using NvmlDevice = void*;

class Nvml {
public:
    explicit Nvml(void* library) : library_(library) {}

    template <typename... Arguments>
    int call(const char* name, Arguments... arguments) const {
        auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
        return function == nullptr ? kNvmlNoFunction : function(arguments...);
    }
    template <typename... Arguments>
    bool ask(const char* name, Arguments... arguments) const {
        return call(name, arguments...) == kNvmlSuccess;
    }
    template <typename... Arguments>
    std::string text(const char* name, Arguments... arguments) const {
        std::array<char, 256> buffer{};
        return ask(name, arguments..., buffer.data(), static_cast<unsigned>(buffer.size() - 1))
                   ? buffer.data()
                   : "";
    }

private:
    void* library_;
};

// At once, so that what was learnt before a hang is not lost.
void say(const std::string& gpu, const FactName& name, const std::string& value,
         const std::string& subject = {}) {
    if (value.empty()) return;
    std::fputs(fmt::format("{}\t{}\t{}\t{}\n", gpu, name, subject, value).c_str(), stdout);
    std::fflush(stdout);
}

std::string nvml_error_name(int status) {
    const auto* row = knowledge::find_status("nvml", std::to_string(status));
    return row != nullptr ? std::string(row->name.text()) : fmt::format("NVML error {}", status);
}

void say_processes(const Nvml& nvml, NvmlDevice device, const std::string& gpu) {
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

void say_health(const Nvml& nvml, NvmlDevice device, const std::string& gpu) {
    constexpr int kUncorrected = 1, kSinceLoad = 0;
    unsigned long long errors = 0;
    if (nvml.ask("nvmlDeviceGetTotalEccErrors", device, kUncorrected, kSinceLoad, &errors))
        say(gpu, "gpu.ecc_errors", std::to_string(errors));
    unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
    if (nvml.ask("nvmlDeviceGetRemappedRows", device, &corrected, &uncorrected, &pending, &failed)) {
        say(gpu, "gpu.remapping", failed != 0 ? "failed" : pending != 0 ? "pending" : "");
    }
}

void say_modes(const Nvml& nvml, NvmlDevice device, const std::string& gpu) {
    int mode = 0;
    if (nvml.ask("nvmlDeviceGetComputeMode", device, &mode))
        say(gpu, "gpu.compute_mode", mode == 0 ? "default" : mode == 2 ? "prohibited" : "exclusive");
    unsigned mig = 0, pending = 0, slots = 0;
    if (!nvml.ask("nvmlDeviceGetMigMode", device, &mig, &pending) || mig != 1 ||
        !nvml.ask("nvmlDeviceGetMaxMigDeviceCount", device, &slots))
        return;
    int instances = 0;
    for (unsigned slot = 0; slot < slots; ++slot) {
        NvmlDevice instance = nullptr;
        instances += nvml.ask("nvmlDeviceGetMigDeviceHandleByIndex", device, slot, &instance) ? 1 : 0;
    }
    say(gpu, "gpu.mig_instances", std::to_string(instances));
}

void say_gpu(const Nvml& nvml, unsigned index) {
    const auto gpu = std::to_string(index);
    NvmlDevice device = nullptr;
    if (const int status = nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device);
        status != kNvmlSuccess) {
        return say(gpu, "gpu.status", nvml_error_name(status));
    }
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
    say_modes(nvml, device, gpu);
    say_health(nvml, device, gpu);
    say_processes(nvml, device, gpu);
}

}  // namespace

void print_nvml_facts() {
    void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (library == nullptr) return say("-", "nvml.status", "absent");
    const Nvml nvml(library);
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
    for (unsigned index = 0; index < count; ++index) say_gpu(nvml, index);
    say("-", "nvml.status", "ok");
    nvml.call("nvmlShutdown");
}

}  // namespace cuwhy::inspect
