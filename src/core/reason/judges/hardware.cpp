// GPUs that are broken or slowed now, and errors that the hardware has had.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "reason/judges/judges.hpp"
#include "reason/logged_xids.hpp"
#include "reason/priors.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using enum Confidence;
using enum OperatorAction;

// A fact about one GPU that is a fault whatever else holds.
struct Ailment {
    FactValue sign;
    const char* words;
    CauseId cause;
    Confidence confidence;
    Care care;
};

const std::array<Ailment, 12> kAilments{{
    {"gpu.status=NVML_ERROR_GPU_IS_LOST",
     "has fallen off the bus",
     "hardware-fault",
     certain,
     {Component::pcie, reboot}},
    {"gpu.status=NVML_ERROR_INSUFFICIENT_POWER",
     "has a power cable that is not properly attached",
     "hardware-fault",
     certain,
     {Component::power, service}},
    {"gpu.status=NVML_ERROR_UNKNOWN",
     "does not answer the driver",
     "hardware-fault",
     likely,
     {Component::gpu, reboot}},
    {"gpu.status=NVML_ERROR_IRQ_ISSUE",
     "does not answer the driver",
     "hardware-fault",
     likely,
     {Component::gpu, reboot}},
    {"gpu.remapping=failed",
     "has bad memory that it can no longer replace",
     "hardware-fault",
     certain,
     {Component::memory, service}},
    {"gpu.remapping=pending",
     "has bad memory that only a reset will replace",
     "hardware-fault",
     likely,
     {Component::memory, reset_gpu}},
    {"gpu.status=NVML_ERROR_RESET_REQUIRED",
     "needs a reset",
     "driver-state-stale",
     certain,
     {.operator_action = reset_gpu}},
    {"gpu.recovery=reboot",
     "needs the node to be rebooted, the driver says",
     "driver-state-stale",
     certain,
     {.operator_action = reboot}},
    {"gpu.recovery=reset",
     "needs a reset, the driver says",
     "driver-state-stale",
     certain,
     {.operator_action = reset_gpu}},
    {"gpu.recovery=drain-and-reset",
     "needs a reset once its jobs have ended, the driver says",
     "driver-state-stale",
     certain,
     {.operator_action = reset_gpu}},
    {"gpu.recovery=drain-p2p",
     "waits for its peers' traffic to stop, and may then ask for a reset",
     "driver-state-stale",
     possible,
     {}},
    {"gpu.recovery=recover-imex", "asks for its IMEX domain to be recovered", "fabric-manager", possible, {}},
}};

// A fault of several GPUs is told once: " (also GPU 2, GPU 5)".
std::string and_the_others(const std::vector<Fact>& signs) {
    std::vector<std::string> others;
    for (const Fact& sign : std::span(signs).subspan(1)) {
        if (sign.place.gpu != signs.front().place.gpu) others.push_back(gpu_number(sign));
    }
    return others.empty() ? "" : " (also " + join(others, ", ") + ")";
}

std::vector<Fact> signs_of(const Facts& facts, const FactValue& sign) {
    std::vector<Fact> signs;
    for (const Fact* fact : facts.all(sign.name())) {
        if (fact->is(sign)) signs.push_back(*fact);
    }
    return signs;
}

void judge_ailments(const Setup& setup, Findings& findings) {
    for (const auto& ailment : kAilments) {
        // An error's name in a log is a symptom, and weighed as one.
        const auto signs =
            signs_of(ailment.sign.name() == "gpu.status" ? setup.measured : setup.facts, ailment.sign);
        if (signs.empty()) continue;
        findings.push_back(
            {.name = "gpu-is-unwell",
             .statement = gpu_number(signs.front()) + " " + ailment.words + and_the_others(signs),
             .support = signs,
             .cause = ailment.cause,
             .at_most = ailment.confidence,
             .care = ailment.care});
    }
}

void judge_slowdown(const Facts& facts, bool hot, Findings& findings) {
    auto signs = signs_of(facts, hot ? FactValue("gpu.slowdown=heat") : "gpu.slowdown=power-brake");
    if (signs.empty()) return;
    const Fact* degrees = of_same_gpu(facts, "gpu.temperature", signs.front());
    const auto why = !hot                 ? "by the power supply's brake"
                     : degrees == nullptr ? "by heat"
                                          : "by heat, at " + degrees->value + " degrees";
    auto statement =
        gpu_number(signs.front()) + "'s clocks are cut to half or less " + why + and_the_others(signs);
    if (degrees != nullptr) signs.push_back(*degrees);
    findings.push_back({.name = "gpu-is-slowed",
                        .statement = std::move(statement),
                        .support = std::move(signs),
                        .cause = "hardware-fault",
                        .at_most = is_desktop_card(facts.value("gpu.name")) ? possible : likely,
                        .care = {hot ? Component::cooling : Component::power, service}});
}

// An operator can take a GPU out on purpose, so only `--expect-gpus` makes this a reason to drain.
void judge_unstarted(const Facts& facts, Findings& findings) {
    const auto unstarted = unstarted_gpus(facts);
    if (unstarted == 0) return;
    findings.push_back(
        {.name = "gpu-is-unwell",
         .statement = fmt::format("the driver has not started {} of the GPUs that it holds", unstarted),
         .support = support_of({facts.best("pci.gpus"), facts.best("gpu.count")}),
         .cause = "hardware-fault",
         .at_most = possible,
         .care = {Component::gpu, reboot}});
}

Finding of_the_past(std::string statement, const Fact* fact, Care care) {
    return {.name = "past-hardware-error",
            .statement = std::move(statement),
            .support = {*fact},
            .cause = "hardware-fault",
            .at_most = possible,
            .care = care};
}

// What the driver, asked now, wants done for the GPU at that address; null if it does not say.
const Fact* present_recovery(const Facts& facts, std::string_view address) {
    for (const Fact* gpu : facts.all("gpu.address")) {
        if (gpu->value.starts_with(address)) return of_same_gpu(facts, "gpu.recovery", *gpu);
    }
    return nullptr;
}

void judge_xids(const Setup& setup, Findings& findings) {
    for (const auto& report : xids_in(setup.measured)) {
        const Fact& xid = *report.fact;
        const Fact* now = present_recovery(setup.measured, xid.subject);
        // A reset leaves the log as it was, and Xid 154 only records the recovery action.
        const bool is_outdated = now != nullptr && (now->is("gpu.recovery=none") || xid.value == "154");
        if (!report.needs_operator() || is_outdated ||
            (xid.name == "xid" && is_a_neighbours(setup, xid.subject)))
            continue;
        const auto& signature = *report.signature;
        auto& finding = findings.emplace_back(of_the_past(
            "the driver logged " + report.label + " within the last day", report.fact, signature.care()));
        finding.cause = leading_cause(signature);
        if (signature.entails) finding.at_most = likely;
    }
}

void judge_counts(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.measured;
    for (const Fact* errors : facts.all("gpu.ecc_errors")) {
        const Fact* recovery = of_same_gpu(facts, "gpu.recovery", *errors);
        if (errors->value == "0" || (recovery != nullptr && recovery->is("gpu.recovery=none"))) continue;
        findings.push_back(of_the_past(
            fmt::format("{} has had uncorrected memory errors: {}", gpu_number(*errors), errors->value),
            errors, {Component::memory, reset_gpu}));
        findings.back().at_most = likely;
    }
    for (const Fact* errors : facts.all("pci.errors")) {
        if (is_a_neighbours(setup, errors->subject)) continue;
        findings.push_back(
            of_the_past(fmt::format("the PCIe link of {} has had fatal errors since the boot: {}",
                                    errors->subject, errors->value),
                        errors, {Component::pcie, service}));
    }
    for (const Fact* errors : facts.all("host.memory.errors")) {
        findings.push_back(
            of_the_past("the host's memory has had uncorrected errors since the boot: " + errors->value,
                        errors, {Component::memory, service}));
    }
}

}  // namespace

std::int64_t unstarted_gpus(const Facts& facts) {
    const auto started = parse_integer(facts.value("gpu.count")).value_or(0);
    if (!facts.holds("nvml.status=ok") || started == 0) return 0;
    const auto held = std::ranges::count_if(facts.all("pci.driver"),
                                            [](const Fact* driver) { return driver->value == "nvidia"; });
    // NVML also leaves out the GPUs whose files this process cannot open.
    const auto within_reach = std::ranges::count_if(facts.all("device.access"), is_an_open_card);
    return within_reach < held ? 0 : std::max<std::int64_t>(held - started, 0);
}

bool is_desktop_card(std::string_view name) {
    if (contains(name, "Server Edition")) return false;
    return contains(name, "GeForce") || contains(name, "RTX") || contains(name, "Quadro") ||
           contains(name, "TITAN");
}

void judge_hardware(const Setup& setup, Findings& findings) {
    judge_ailments(setup, findings);
    judge_unstarted(setup.measured, findings);
    if (slowness_could_matter(setup)) {
        for (const bool hot : {true, false}) judge_slowdown(setup.facts, hot, findings);
    }
    judge_xids(setup, findings);
    judge_counts(setup, findings);
}

}  // namespace cuwhy::reason
