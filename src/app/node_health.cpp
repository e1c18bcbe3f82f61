#include "app/node_health.hpp"

#include "conclude/conclude.hpp"
#include "inspect/inspect.hpp"
#include "inspect/snapshot_json.hpp"
#include "reason/fleet/health.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

// Ending a child that is stuck in the driver takes up to a second more.
constexpr std::chrono::milliseconds kHealthLimit{3900};
constexpr const char* kHealthNvmlSeconds = "3";

// In a child, because on a broken node even reading /sys or /proc can hang.
Result<Snapshot> survey_in_time(const host::Host& host) {
    const auto outcome =
        host.run({{host::own_executable(), kHardwareCommand},
                  {{"CUWHY_NVML_SECONDS", kHealthNvmlSeconds}, {"CUDA_VISIBLE_DEVICES", std::nullopt}},
                  kHealthLimit});
    if (!outcome) return outcome.error();
    if (outcome->timed_out) {
        const bool has_driver = host.exists("/sys/module/nvidia");
        if (!has_driver) return Error{"the machine could not be read in time"};
        Snapshot stuck;
        stuck.facts.add({.name = "nvml.status",
                         .value = "hung",
                         .origin = Origin::measured,
                         .text = "no answer in time"});
        return stuck;
    }
    if (outcome->status != 0)
        return Error{"the machine could not be read: " + std::string(trim(outcome->err))};
    return inspect::read_snapshot(outcome->out);
}

}  // namespace

Result<std::string> hardware_snapshot_json(const host::Host& host) {
    const auto snapshot = inspect::take_snapshot(
        host, {.software = false, .past = false, .nvml_command = {host::own_executable(), kNvmlCommand}});
    if (!snapshot) return snapshot.error();
    return inspect::write_snapshot(*snapshot);
}

Result<Report> check_node(const std::string& snapshot, const Expected& expected, const host::Host& host) {
    if (kOnWindows && snapshot.empty())
        return Error{"--node is for the nodes of a Linux cluster; here, use `cuwhy check`"};
    const auto number = [](const std::string& typed) {
        return typed.empty() ? 0 : parse_integer(typed).value_or(-1);
    };
    if (number(expected.gpus) < 0)
        return Error{"--expect-gpus: '" + expected.gpus + "' is not a number of GPUs"};
    if (number(expected.ports) < 0)
        return Error{"--expect-ports: '" + expected.ports + "' is not a number of ports"};
    const auto machine = snapshot.empty() ? survey_in_time(host) : load_snapshot(snapshot, host);
    if (!machine) return machine.error();
    const bool may_sleep = snapshot.empty() && !host.exists("/var/run/nvidia-persistenced/socket") &&
                           parse_integer(machine->facts.value("pci.gpus")).value_or(2) > 1;
    auto inquiry =
        reason::check_health(machine->facts, {number(expected.gpus), number(expected.ports), may_sleep});
    auto& warnings = inquiry.record.warnings;
    warnings.insert(warnings.end(), machine->warnings.begin(), machine->warnings.end());
    return conclude::conclude(std::move(inquiry), {.only_drains = true});
}

std::string health_line(const Report& report) {
    if (report.diagnoses.empty()) {
        const auto& remarks = report.warnings.empty() ? report.notes : report.warnings;
        return remarks.empty() ? "ok" : "ok; " + remarks.front();
    }
    const Diagnosis& fault = report.diagnoses.front();
    const std::string task(name_of(fault.care.operator_action));
    const auto more = report.diagnoses.size() - 1;
    return fault.cause.str() + ": " + fault.summary +
           (more > 0 ? " (and " + std::to_string(more) + " more)" : "") +
           (task.empty() ? "" : " [" + task + "]");
}

}  // namespace cuwhy::app
