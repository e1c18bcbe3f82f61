#include "reason/fleet/health.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reason/check.hpp"
#include "reason/fleet/hardware.hpp"
#include "setup/setup.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

// Whether the libcuda that was judged is one that the caller's variables chose.
bool driver_library_is_the_callers(const Facts& facts) {
    const Fact* setting = facts.best("library.shadow.setting", "libcuda.so.1");
    if (setting != nullptr && setting->value.starts_with("LD_")) return true;
    const auto library = facts.value("driver.library");
    const auto folder = library.substr(0, library.rfind('/'));
    const bool is_odd = facts.holds("driver.library_kind=stub") || facts.holds("driver.library_kind=compat");
    return !folder.empty() && (contains(facts.value("env.LD_PRELOAD"), library) ||
                               (is_odd && contains(facts.value("env.LD_LIBRARY_PATH"), folder)));
}

std::optional<Suspect> missing_gpus(const Facts& facts, std::int64_t expected) {
    const auto installed = installed_gpus(facts);
    if (!installed || *installed >= expected) return std::nullopt;
    return Suspect{{.cause = "hardware-fault",
                    .summary = fmt::format("the node has {} of its {} GPUs", *installed, expected),
                    .setup = std::make_shared<Setup>(facts)},
                   {.found = Confidence::likely}};
}

}  // namespace

Inquiry check_health(const Facts& facts, const HealthOptions& options) {
    Facts present;
    std::vector<std::string> notes;
    for (const Fact& fact : facts) {
        // An Xid or a count of errors tells of the past. What lasts of it shows in the GPU's state.
        if (fact.name == "xid" || fact.name == "gpu.ecc_errors") continue;
        const bool may_be_waking = fact.is("nvml.status=hung") && options.driver_may_sleep;
        if (may_be_waking) {
            notes.emplace_back(
                "the driver did not answer in time, which is normal without nvidia-persistenced");
        } else {
            present.add(fact);
        }
    }
    Inquiry inquiry = check(present);
    std::erase_if(inquiry.suspects, [&](const Suspect& fault) {
        return fault.account.cause == "driver-library-mismatch" && driver_library_is_the_callers(facts);
    });
    if (auto fault = missing_gpus(facts, options.expected_gpus))
        inquiry.suspects.push_back(std::move(*fault));
    inquiry.record.notes = std::move(notes);
    return inquiry;
}

}  // namespace cuwhy::reason
