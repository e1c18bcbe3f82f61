#include "inspect/machine/visibility.hpp"

#include <algorithm>
#include <numeric>

#include "model/capability.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

std::string_view gpu_value(const Facts& facts, const FactName& name, int gpu) {
    for (const auto* fact : facts.all(name)) {
        if (fact->place.gpu == gpu) return fact->value;
    }
    return {};
}

// CUDA reads the list up to its first entry that names no GPU. `order` is its numbering.
std::vector<int> chosen_gpus(const Facts& facts, std::string_view list, const std::vector<int>& order) {
    std::vector<int> chosen;
    for (const auto piece : split(list, ',')) {
        const auto entry = trim(piece);
        const auto number = parse_integer(entry.substr(0, entry.find_first_not_of("0123456789")));
        auto found = order.begin() + std::min<std::int64_t>(number.value_or(INT32_MAX), order.size());
        if (entry.starts_with("GPU-")) {
            found = std::find_if(order.begin(), order.end(), [&](int gpu) {
                return gpu_value(facts, "gpu.uuid", gpu).starts_with(entry);
            });
        }
        if (found == order.end()) break;
        if (std::find(chosen.begin(), chosen.end(), *found) == chosen.end()) chosen.push_back(*found);
    }
    return chosen;
}

}  // namespace

Facts with_visibility(const Facts& facts) {
    const auto* list = facts.best("env.CUDA_VISIBLE_DEVICES");
    const auto count = parse_integer(facts.value("gpu.count")).value_or(0);
    if (list == nullptr || count <= 0 || count > 1024 || facts.has("gpu.mig_instances") ||
        contains(list->value, "MIG-"))
        return facts;
    if (contains(list->value, "GPU-") && !facts.has("gpu.uuid")) return facts;

    // NVML counts along the bus; CUDA puts the fastest first, which the newest is only likely to be.
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    const auto capability = [&](int gpu) {
        return ComputeCapability::parse(gpu_value(facts, "gpu.capability", gpu));
    };
    const bool alike =
        std::all_of(order.begin(), order.end(), [&](int gpu) { return capability(gpu) == capability(0); });
    const bool guessed = !alike && facts.value("env.CUDA_DEVICE_ORDER") != "PCI_BUS_ID";
    if (guessed)
        std::stable_sort(order.begin(), order.end(),
                         [&](int a, int b) { return capability(a) > capability(b); });
    const auto chosen = chosen_gpus(facts, list->value, order);

    Facts result;
    for (auto fact : facts) {
        const bool of_gpu = fact.place.gpu && fact.name.starts_with("gpu.");
        if (of_gpu && !chosen.empty() &&
            std::find(chosen.begin(), chosen.end(), *fact.place.gpu) == chosen.end()) {
            if (fact.name != "gpu.name") continue;
            fact.name = "gpu.hidden";
        }
        if (of_gpu && guessed && chosen.size() < order.size() && !contains(list->value, "GPU-"))
            fact.assumed = true;
        result.add(std::move(fact));
    }
    result.add({"gpu.visible", std::to_string(chosen.size()), Origin::measured});
    return result;
}

}  // namespace cuwhy::inspect
