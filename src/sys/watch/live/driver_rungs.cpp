#include <fmt/format.h>

#include <array>
#include <cstdint>

#include "watch/live/driver.hpp"
#include "watch/live/rungs.hpp"

namespace cuwhy::watch {
namespace {

using Words32 = std::vector<std::uint32_t>;
constexpr std::size_t kProbeWords = std::size_t{1} << 18;
constexpr void* kNull = nullptr;

// What probe.ptx computes.
Words32 probe_pattern(std::uint32_t seed) {
    Words32 values(kProbeWords);
    for (std::uint32_t i = 0; i < values.size(); ++i) values[i] = 3 * i + seed;
    return values;
}

std::string count_gpus(int count) {
    return fmt::format("{} GPU{}", count, count == 1 ? "" : "s");
}

std::string try_driver() {
    const Driver driver;
    auto path = driver.path_of("cuInit");
    tell("fact", "library.path " + path);
    int version = 0;
    // A stub fails this too, but cuInit is the call whose failure people know.
    if (driver.attempt("cuDriverGetVersion", &version) != 0) return path;
    const auto cuda = fmt::format("{}.{}", version / 1000, version % 1000 / 10);
    tell("fact", "driver.cuda " + cuda);
    return path + ", for CUDA up to " + cuda;
}

std::string try_init() {
    return count_gpus(Driver().initialise());
}

// Lets go of each context before the next: one takes hundreds of MiB that other jobs may need.
template <typename Trial>
std::string on_each_gpu(Trial trial) {
    Driver driver;
    const int count = driver.initialise();
    for (int gpu = 0; gpu < count; ++gpu) {
        driver.use(gpu);
        trial(driver);
        driver.call("cuCtxSetCurrent", kNull);
        driver.call("cuDevicePrimaryCtxRelease", driver.device(gpu));
    }
    return "on " + count_gpus(count);
}

void copy_there_and_back(const Driver& driver) {
    const auto values = probe_pattern(0x5a5a5a5a);
    driver.expect(driver.upload(values), values, "a copy to memory and back");
}

void launch_probe(const Driver& driver) {
    constexpr int kJitDisabled = 223;
    constexpr unsigned kThreads = 256;
    void* module = nullptr;
    const std::string ptx(probe_ptx());
    const int status = driver.attempt("cuModuleLoadData", &module, ptx.c_str());
    if (status == kJitDisabled) conclude("skipped", "PTX compilation is switched off");
    driver.require("cuModuleLoadData", status);
    void* function = nullptr;
    driver.call("cuModuleGetFunction", &function, module, "cuwhy_probe");

    DeviceAddress out = driver.upload(Words32(kProbeWords));
    std::uint32_t seed = 12345;
    std::array<void*, 2> parameters{&out, &seed};
    driver.call("cuLaunchKernel", function, unsigned{kProbeWords / kThreads}, 1U, 1U, kThreads, 1U, 1U, 0U,
                kNull, parameters.data(), kNull);
    driver.expect(out, probe_pattern(seed), "a kernel compiled from PTX");
}

std::string try_peer_copies() {
    Driver driver;
    const int count = driver.initialise();
    if (count < 2) conclude("skipped", "there is only one GPU");
    std::vector<void*> contexts;
    std::vector<DeviceAddress> buffers;
    for (int gpu = 0; gpu < count; ++gpu) {
        contexts.push_back(driver.use(gpu));
        buffers.push_back(driver.upload(Words32(kProbeWords)));
    }
    int direct = 0;
    for (int pair = 0; pair < count * count; ++pair) {
        const int from = pair / count;
        const int to = pair % count;
        if (from == to) continue;
        const auto values = probe_pattern(pair);
        driver.use(from);
        driver.overwrite(buffers[from], values);
        driver.context = fmt::format(" from GPU {} to GPU {}", from, to);
        int can_access = 0;
        driver.call("cuDeviceCanAccessPeer", &can_access, driver.device(from), driver.device(to));
        // It may be refused, beyond eight peers for one; the copy then goes through the host.
        const bool enabled =
            can_access != 0 && driver.attempt("cuCtxEnablePeerAccess", contexts[to], 0U) == 0;
        direct += enabled ? 1 : 0;
        driver.call("cuMemcpyPeer", buffers[to], contexts[to], buffers[from], contexts[from],
                    kProbeWords * sizeof(std::uint32_t));
        driver.call("cuCtxSynchronize");
        driver.call("cuCtxSetCurrent", contexts[to]);
        driver.expect(buffers[to], values, "a copy");
    }
    return fmt::format("{} copies, {} of them with peer access", count * (count - 1), direct);
}

}  // namespace

void perform_rung(const std::string& name, const std::vector<std::string>& libraries) {
    for (const auto& path : libraries) const Library loaded(path, "");
    if (name == "driver") conclude("passed", try_driver());
    if (name == "init") conclude("passed", try_init());
    if (name == "context") conclude("passed", on_each_gpu([](const Driver&) {}));
    if (name == "memory") conclude("passed", on_each_gpu(copy_there_and_back));
    if (name == "kernel") conclude("passed", on_each_gpu(launch_probe));
    if (name == "peer") conclude("passed", try_peer_copies());
    if (name == "cublas" && !libraries.empty()) conclude("passed", try_cublas(libraries.back()));
    if (name == "cudnn" && !libraries.empty()) conclude("passed", try_cudnn(libraries.back()));
    conclude("skipped", "there is no such rung, or no library for it");
}

}  // namespace cuwhy::watch
