#include "inspect/stand_ins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compat/arm.hpp"
#include "compat/gpus.hpp"
#include "compat/kernels.hpp"
#include "util/byte_size.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

Result<compat::GpuModel> named_gpu(const std::string& name, const std::string& source) {
    static const Pattern architecture(R"(^(?:(?:sm|compute)_?(\d{2,3})[af]?|(\d{1,2}\.\d))$)",
                                      Pattern::Case::any);
    if (const auto match = architecture.search(name)) {
        const auto capability = ComputeCapability::parse((*match)[1].empty() ? (*match)[2] : (*match)[1]);
        if (capability) return compat::GpuModel{.capability = capability, .verified = true};
    }
    auto model = compat::find_gpu(name);
    if (model && model->capability) return std::move(*model);
    return Error{
        fmt::format("{}: {} '{}'. Give a name such as \"RTX 4090\", or an architecture such as sm_89.",
                    source, model ? "several different chips were sold as" : "no GPU is known as", name)};
}

// "A100 and T4" names two, but "RTX 4090 or newer" one.
std::string with_commas_between_gpus(const std::string& list) {
    static const Pattern conjunction(R"( (?:and|or|&|\+) )", Pattern::Case::any);
    const auto parted = conjunction.replace_all(list, ",");
    const auto is_a_gpu = [](std::string_view name) { return bool(named_gpu(std::string(trim(name)), {})); };
    return parted != list && std::ranges::all_of(split(parted, ','), is_a_gpu) ? parted : list;
}

Result<Done> check_driver_version(const std::string& driver, const std::string& source) {
    static const Pattern version(R"(^\d{3,4}(\.\d{1,4}){0,2}$)");
    if (driver.empty() || version.found_in(driver)) return Done{};
    return Error{
        fmt::format("{}: '{}' is not a driver's version. Give one such as 570 or 535.104.05, not "
                    "the CUDA version beside it in nvidia-smi.",
                    source, driver)};
}

}  // namespace

Result<Facts> with_stand_ins(const Facts& facts, const std::vector<std::string>& lists_of_gpus,
                             const std::string& driver, const StandInSources& sources) {
    if (const auto valid = check_driver_version(driver, sources.driver); !valid) return valid.error();
    std::vector<std::string> gpus;
    for (const auto& list : lists_of_gpus) {
        const auto with_commas = with_commas_between_gpus(list);
        for (const auto name : split(with_commas, ',')) {
            static const Pattern memory(R"(^ *\d+ ?Gi?B?$)", Pattern::Case::any);  // "RTX 3060, 12GB"
            if (gpus.empty() || !memory.found_in(name)) gpus.emplace_back(trim(name));
        }
    }
    Facts result;
    for (std::size_t index = 0; index < gpus.size(); ++index) {
        const auto model = named_gpu(gpus[index], sources.gpus);
        if (!model) return model.error();
        Fact fact{.origin = Origin::given, .place = {.source = sources.gpus, .gpu = static_cast<int>(index)}};
        const auto give = [&](const FactName& name, std::string value) {
            fact.name = name;
            fact.value = std::move(value);
            result.add(fact);
        };
        if (!model->name.empty()) give("gpu.name", model->name);
        if (model->memory) give("gpu.memory.total", format_bytes(*model->memory));
        fact.assumed = !model->verified;
        give("gpu.capability", model->capability->dotted());
    }
    if (!driver.empty())
        result.add({"driver.version", driver, Origin::given, {}, {.source = sources.driver}});

    const auto first_gpu = ComputeCapability::parse(result.value("gpu.capability"));
    const bool is_no_jetson = first_gpu && !compat::is_jetson(*first_gpu);
    for (const auto& fact : facts) {
        if (is_no_jetson && (fact.is("platform=jetson") || fact.name == "l4t.version")) continue;
        // The state of this machine's driver says nothing of the one that is asked about.
        const bool state = fact.name.starts_with_any(
            {"pci.", "kernel.", "device.", "nvml.", "fabric_manager.", "xid", "sxid", "rdma.",
             "host.memory.errors", "driver.elsewhere", "driver.serves", "driver.library", "driver.wanted",
             "driver.kernel_version"});
        if (state && (!gpus.empty() || !driver.empty())) continue;
        if (!gpus.empty() && fact.name.starts_with_any({"gpu."})) continue;
        if (!driver.empty() && (fact.name.starts_with_any({"driver."}) || fact.subject == "libcuda.so.1"))
            continue;
        result.add(fact);
    }
    return result;
}

}  // namespace cuwhy::inspect
