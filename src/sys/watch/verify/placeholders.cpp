#include "watch/verify/placeholders.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "util/byte_size.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "watch/witness/libraries.hpp"

namespace cuwhy::watch {
namespace {

using Unwanted = std::function<bool(const std::string&)>;

// Nothing if no entry goes.
std::optional<std::string> list_without(const std::vector<std::string_view>& entries,
                                        const Unwanted& unwanted) {
    std::vector<std::string> kept(entries.begin(), entries.end());
    return std::erase_if(kept, unwanted) > 0 ? std::optional(join(kept, ":")) : std::nullopt;
}

std::optional<std::string> path_without(const host::Host& host, const Unwanted& unwanted) {
    const auto path = host.variable("LD_LIBRARY_PATH").value_or("");
    return path.empty() ? std::nullopt : list_without(split(path, ':'), unwanted);
}

bool holds_driver(const host::Host& host, const std::string& folder) {
    return host.exists(join_path(folder, "libcuda.so.1"));
}

// Without the driver's folder, the job would fail for another reason, or fall back to the CPU.
bool holds_only_other_gpu_libraries(const host::Host& host, const std::string& folder) {
    const auto entries = host.list(folder.empty() ? "." : folder).value_or({});
    return !holds_driver(host, folder) &&
           std::any_of(entries.begin(), entries.end(),
                       [](const host::Entry& entry) { return is_gpu_library(entry.name); });
}

// The GPUs that a scheduler did not give to the job are someone else's.
bool is_scheduled(const host::Host& host) {
    return host.variable("SLURM_JOB_ID") || host.variable("PBS_JOBID") || host.variable("LSB_JOBID") ||
           host.variable("JOB_ID");
}

// Only among GPUs of one model: there, CUDA numbers them as NVML does, and a cure is not just a bigger card.
std::optional<std::string> another_gpu_first(const host::Host& host, const Facts& facts) {
    constexpr double kIdleBelow = 600 * kMiB;
    std::vector<std::string> all;
    std::map<std::string, double> taken;
    for (const Fact& fact : facts) {
        if (!fact.place.gpu) continue;
        const auto gpu = std::to_string(*fact.place.gpu);
        if (fact.name == "gpu.memory.used") taken[gpu] = parse_bytes(fact.value).value_or(0);
        if (fact.name != "gpu.name" && fact.name != "gpu.hidden") continue;
        if (fact.value != facts.value("gpu.name")) return std::nullopt;
        all.push_back(gpu);
    }

    const auto chosen = host.variable("CUDA_VISIBLE_DEVICES");
    auto visible = all;
    if (chosen) {
        const auto listed = words(*chosen, ", ");
        visible.assign(listed.begin(), listed.end());
    }
    const auto is_known = [&](const std::string& gpu) {
        return std::find(all.begin(), all.end(), gpu) != all.end();
    };
    if (visible.empty() || !std::all_of(visible.begin(), visible.end(), is_known)) return std::nullopt;
    if (visible.size() == 1 && is_scheduled(host)) return std::nullopt;
    for (const auto& gpu : visible.size() > 1 ? visible : all) {
        if (gpu == visible[0] || !taken.contains(gpu) || taken[gpu] > kIdleBelow) continue;
        auto order = visible;
        std::replace(order.begin(), order.end(), gpu, visible[0]);
        order[0] = gpu;
        return join(order, ",");
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> Placeholders::value(std::string_view name) const {
    if (name == "empty_folder" && !empty_folder.empty()) return empty_folder;
    if (name == "another_gpu_first") return another_gpu_first(host, machine);
    if (name == "all_gpus" && !is_scheduled(host)) return "";
    if (name == "path_without_shadowing_folder")
        return path_without(
            host, [&](const auto& folder) { return machine.holds("library.shadow.folder", folder); });
    if (name == "path_without_gpu_libraries")
        return path_without(host,
                            [&](const auto& folder) { return holds_only_other_gpu_libraries(host, folder); });
    if (name == "path_without_driver")
        return path_without(host, [&](const auto& folder) { return holds_driver(host, folder); });
    if (name == "preload_without_gpu_libraries")
        return list_without(words(host.variable("LD_PRELOAD").value_or(""), ": "), is_gpu_library);
    return std::nullopt;
}

}  // namespace cuwhy::watch
