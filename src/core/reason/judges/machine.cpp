// The way from a program to the GPU: bus, kernel module, device files, driver libraries.
#include <fmt/core.h>

#include <algorithm>

#include "compat/cuda.hpp"
#include "reason/judges/judges.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

using MaybeFinding = std::optional<Finding>;

Finding not_passed_in(std::initializer_list<const Fact*> support) {
    return {"container-lacks-gpu", "this container was started without the GPU", support_of(support),
            "gpu-not-exposed", Confidence::likely};
}

Finding not_given(const Fact* refusal) {
    return {"job-lacks-gpu", "the driver is there, but this job was given no GPU", support_of({refusal}),
            "gpu-not-exposed", Confidence::likely};
}

Finding taken_away(const Fact* refusal) {
    return {"container-lost-gpu", "the container can no longer reach its GPU", support_of({refusal}),
            "gpu-not-exposed", Confidence::likely};
}

Finding unloaded_module(const Setup& setup) {
    const Facts& facts = setup.measured;
    const Fact* module = facts.best("kernel.module");
    const Fact* reason = facts.with("pci.driver=vfio-pci");
    std::string statement = "no NVIDIA kernel module is installed";
    if (reason != nullptr) {
        statement = "the GPU is reserved for a virtual machine by vfio-pci";
    } else if (const Fact* nouveau = facts.with("pci.driver=nouveau")) {
        reason = nouveau;
        statement = "nouveau holds the GPU, so NVIDIA's kernel module is not loaded";
    } else if (module->is("kernel.module=unbuilt")) {
        statement = "NVIDIA's kernel module is built for other kernels, but not for the running one";
    } else if (module->is("kernel.module=unloaded")) {
        reason = facts.with("kernel.secure_boot=on");
        statement = reason != nullptr ? "NVIDIA's kernel module is not loaded; Secure Boot is on, and "
                                        "refuses it unless it is signed"
                                      : "NVIDIA's kernel module is installed, but not loaded";
    } else if (setup.measured_platform.container) {
        statement = "the host has not loaded NVIDIA's kernel module";
    }
    return {"module-not-loaded", statement, support_of({facts.best("pci.gpu"), module, reason}),
            "driver-missing", facts.has("pci.gpu") ? Confidence::certain : Confidence::likely};
}

bool is_card(const Fact* device) {
    return !device->subject.empty() && is_digit(device->subject.back());
}

MaybeFinding judge_device_files(const Setup& setup) {
    const Facts& facts = setup.measured;
    const auto devices = facts.all("device.access");
    const bool some_card_opens = std::ranges::any_of(devices, is_an_open_card);
    for (const auto* device : devices) {
        // A job's share of a machine leaves the other cards closed.
        if (device->subject.empty() || (is_card(device) && some_card_opens)) continue;
        if (device->is("device.access=denied") || device->is("device.access=barred")) {
            return Finding{"device-file-denied", "this user may not open " + device->subject,
                           support_of({device}), "device-permission"};
        }
        const auto& platform = setup.measured_platform;
        const bool has_own_devices = platform.container && !facts.holds("platform=apptainer");
        if (device->is("device.access=withheld"))
            return has_own_devices && !is_card(device) ? taken_away(device) : not_given(device);
        // On a host, the driver makes its device files when they are first needed.
        const bool nvml_made_it = facts.holds("nvml.status=ok") && device->subject != "/dev/nvidia-uvm";
        if (!device->is("device.access=absent") || nvml_made_it) continue;
        if (has_own_devices && facts.holds("nvml.status=ok"))
            return Finding{"container-lacks-gpu", "this container was given the driver's tools, but not CUDA",
                           support_of({device}), "gpu-not-exposed", Confidence::likely};
        if (has_own_devices) return not_passed_in({facts.best("pci.gpu"), device});
        if (device->subject == "/dev/dxg")
            return Finding{"wsl-lacks-gpu", "Windows gives this WSL distribution no GPU",
                           support_of({device}), "driver-missing", Confidence::likely};
    }
    return std::nullopt;
}

MaybeFinding judge_hidden_by_system(const Setup& setup) {
    const Facts& facts = setup.measured;
    const Fact* refusal = facts.with("nvml.status=NVML_ERROR_OPERATING_SYSTEM");
    if (refusal == nullptr) refusal = facts.with("gpu.count=0");
    if (refusal == nullptr) return std::nullopt;
    if (facts.holds("pci.gpus=0"))
        return Finding{"driver-sees-no-gpu", "the driver is loaded, but the machine has no NVIDIA GPU",
                       support_of({refusal}), "no-gpu"};
    if (setup.measured_platform.container) return not_passed_in({refusal});
    if (setup.measured_platform.slurm || refusal->name == "nvml.status") return not_given(refusal);
    return Finding{"driver-sees-no-gpu",
                   "the driver is loaded, but has not taken up the GPU; the kernel's log says why",
                   support_of({facts.best("pci.gpu"), facts.best("kernel.module_kind"), refusal}),
                   "driver-missing", Confidence::likely};
}

// Only the first break in the way: all after it would be its echo.
MaybeFinding judge_access(const Setup& setup) {
    const Facts& facts = setup.measured;
    const bool driver_stirs = facts.holds("nvml.status=ok") || facts.holds("nvml.status=hung") ||
                              facts.holds("nvml.status=crashed") ||
                              facts.holds("nvml.status=NVML_ERROR_LIB_RM_VERSION_MISMATCH");
    const bool loaded = facts.holds("kernel.module=loaded");
    if (auto finding = judge_adapters(facts)) return finding;
    if (facts.holds("pci.gpus=0") && !loaded && !driver_stirs) {
        const Fact* bus = facts.best("pci.gpus");
        Finding finding{"bus-has-no-gpu", "this machine has no NVIDIA GPU", {*bus}, "no-gpu"};
        finding.support[0].text = "no NVIDIA display or 3D controller is on the PCI bus";
        return finding;
    }
    if (facts.has("kernel.module") && !loaded && !driver_stirs) return unloaded_module(setup);
    if (auto finding = judge_device_files(setup)) return finding;
    if (auto finding = judge_hidden_by_system(setup)) return finding;
    const Fact* library = facts.with("driver.library=none");
    if (library == nullptr) return std::nullopt;
    if (const Fact* folder = facts.best("driver.elsewhere")) {
        return Finding{
            "driver-off-the-path",
            "the driver's libraries are in " + folder->value + ", which is not on the library path",
            support_of({library, folder}), "gpu-not-exposed", Confidence::likely};
    }
    if (setup.measured_platform.container && loaded) return not_passed_in({library});
    return Finding{"driver-library-missing",
                   fmt::format("the driver's library {} is not found",
                               setup.measured_platform.windows() ? "nvcuda.dll" : "libcuda.so.1"),
                   support_of({library}), "driver-missing", Confidence::likely};
}

// Whether the libcuda that was judged is one that the caller's variables or image chose.
bool driver_library_is_the_callers(const Facts& facts) {
    // Apptainer lends a container the host's own files.
    if (platform_of(facts).container && !facts.holds("platform=apptainer")) return true;
    const Fact* setting = facts.best("library.shadow.setting", "libcuda.so.1");
    if (setting != nullptr && setting->value.starts_with("LD_")) return true;
    const auto library = facts.value("driver.library");
    const auto folder = library.substr(0, library.rfind('/'));
    const bool is_odd = facts.holds("driver.library_kind=stub") || facts.holds("driver.library_kind=compat");
    return !folder.empty() && (contains(facts.value("env.LD_PRELOAD"), library) ||
                               (is_odd && contains(facts.value("env.LD_LIBRARY_PATH"), folder)));
}

MaybeFinding judge_driver_library(const Facts& facts) {
    const Fact* kind = facts.best("driver.library_kind");
    const Fact* library = facts.best("driver.version");
    const Fact* module = facts.best("driver.kernel_version");
    const Fact* shadow = facts.best("library.shadow", "libcuda.so.1");
    const auto mismatch = [&](std::string statement, Confidence confidence) {
        if (const Fact* setting = facts.best("library.shadow.setting", "libcuda.so.1"))
            statement += "; " + setting->value + " puts it first";
        return Finding{"wrong-driver-library", std::move(statement),
                       support_of({shadow != nullptr ? shadow : kind, library, module}),
                       "driver-library-mismatch", confidence};
    };
    if (kind != nullptr && kind->is("driver.library_kind=stub"))
        return mismatch("libcuda.so.1 is the toolkit's stub, not the driver", Confidence::certain);
    if (const Fact* hidden = facts.best("library.shadowed", "libcuda.so.1");
        hidden != nullptr && contains(hidden->value, "/wsl/")) {
        return mismatch("a Linux driver's libcuda.so.1 hides the one that Windows provides",
                        Confidence::likely);
    }
    const Fact* refusal = facts.with("nvml.status=NVML_ERROR_LIB_RM_VERSION_MISMATCH");
    if (kind != nullptr && library != nullptr && module != nullptr &&
        Version::parse(library->value) != Version::parse(module->value)) {
        const auto versions = fmt::format("libcuda.so.1 is {}, but the loaded kernel module is {}",
                                          library->value, module->value);
        if (!kind->is("driver.library_kind=compat")) return mismatch(versions, Confidence::certain);
        if (Version::parse(library->value) < Version::parse(module->value))
            return mismatch("the forward-compatibility " + versions, Confidence::likely);
        const Fact* served = facts.best("driver.serves");
        if (served != nullptr && std::ranges::count(words(served->value), split(module->value, '.')[0]) == 0)
            return mismatch("the forward-compatibility " + versions + ", and it serves only the branches " +
                                served->value,
                            Confidence::likely);
        if (is_geforce(facts))
            return mismatch("a GeForce card cannot use forward compatibility: " + versions,
                            Confidence::likely);
    } else if (refusal == nullptr && kind != nullptr && library != nullptr && module != nullptr) {
        return healthy("driver-library-mismatch",
                       "libcuda.so.1 and the kernel module are both " + module->value, {library, module});
    }
    if (refusal == nullptr) return std::nullopt;
    return Finding{"nvml-mismatch", "the driver's libraries and the loaded kernel module differ",
                   support_of({refusal, module}), "driver-library-mismatch"};
}

MaybeFinding judge_nvml(const Setup& setup) {
    const Facts& facts = setup.measured;
    const Fact* status = facts.best("nvml.status");
    if (const Fact* stub = facts.best("nvml.stub")) {
        return Finding{.name = "nvml-is-stub",
                       .statement = "libnvidia-ml.so.1 is the toolkit's stub, not the driver's",
                       .support = {*stub},
                       .cause = "driver-library-mismatch",
                       .at_most = Confidence::likely,
                       .care = {.operator_action = OperatorAction::none}};
    }
    if (status == nullptr) return std::nullopt;
    if (status->is("nvml.status=hung") || status->is("nvml.status=crashed")) {
        return Finding{.name = "driver-is-stuck",
                       .statement = status->is("nvml.status=hung")
                                        ? "the driver hangs when it is asked for its GPUs"
                                        : "the driver's library crashes when it is asked for its GPUs",
                       .support = {*status},
                       .cause = "driver-state-stale",
                       .at_most = Confidence::likely,
                       .care = {.operator_action = OperatorAction::reboot}};
    }
    if (status->is("nvml.status=NVML_ERROR_NO_PERMISSION"))
        return Finding{"nvml-denied", "the driver refuses this user", support_of({status}),
                       "device-permission"};
    if (status->is("nvml.status=NVML_ERROR_UNKNOWN") && setup.measured_platform.container)
        return taken_away(status);
    const bool is_reachable = setup.measured_platform.windows()
                                  ? facts.has("pci.gpu")
                                  : facts.holds("kernel.module=loaded") && facts.holds("device.access=ok");
    if (status->is("nvml.status=ok") || status->is("nvml.status=absent") ||
        status->is("nvml.status=NVML_ERROR_LIB_RM_VERSION_MISMATCH") ||
        status->is("nvml.status=NVML_ERROR_OPERATING_SYSTEM") || !is_reachable) {
        return std::nullopt;
    }
    return Finding{"nvml-fails", "the driver is loaded, but answers with " + status->value,
                   support_of({status}), "driver-state-stale", Confidence::possible};
}

// A driver that answers for a GPU supports it, so only a pair that is merely asked about needs this.
void judge_given_pair(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.measured;
    const Fact* driver = facts.best("driver.version");
    const auto version = facts.version("driver.version");
    for (const auto& gpu : setup.gpus) {
        if (!version || gpu.fact->origin < Origin::measured || compat::is_jetson(gpu.capability) ||
            (driver->origin != Origin::given && gpu.fact->origin != Origin::given))
            continue;
        const auto last = compat::last_driver_branch(gpu.capability);
        const auto* first = compat::first_cuda_for(gpu.capability);
        if (last && compat::has_dropped(*version, gpu.capability)) {
            findings.push_back({"driver-dropped-gpu",
                                fmt::format("driver {} no longer supports {}; the last branch for it is {}",
                                            driver->value, gpu.label, *last),
                                support_of({driver, gpu.fact}), "driver-missing", Confidence::likely});
        } else if (first != nullptr &&
                   compat::cuda_ceiling(*version, compat::Os::posix) < Version::parse(first->cuda.text())) {
            findings.push_back({"driver-predates-gpu",
                                fmt::format("driver {} predates {}", driver->value, gpu.label),
                                support_of({driver, gpu.fact}), "driver-too-old", Confidence::likely});
        }
    }
}

void add_healthy_access(const Facts& facts, Findings& findings) {
    const Fact* count = facts.best("gpu.count");
    if (count != nullptr && count->value != "0")
        findings.push_back(healthy("no-gpu", "this machine has an NVIDIA GPU", {count}));
    if (!facts.holds("nvml.status=ok")) return;
    const Fact* status = facts.best("nvml.status");
    findings.push_back(healthy("driver-missing", "the driver is loaded, and answers", {status}));
    if (!facts.holds("os=windows") && !facts.holds("device.access=denied") &&
        !facts.holds("device.access=barred"))
        findings.push_back(
            healthy("device-permission", "this user can open the GPU's device files", {status}));
}

}  // namespace

bool is_an_open_card(const Fact* device) {
    return is_card(device) && device->is("device.access=ok");
}

void judge_machine(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.measured;
    const auto broken = judge_access(setup);
    if (!broken) add_healthy_access(facts, findings);
    auto library = judge_driver_library(facts);
    if (library && driver_library_is_the_callers(facts)) library->care.operator_action = OperatorAction::none;
    // NVML fails for the same reason, if the way is closed.
    const bool is_shut_out =
        broken && (broken->cause == "gpu-not-exposed" || broken->cause == "device-permission");
    for (const auto& finding : {broken, is_shut_out ? std::nullopt : judge_nvml(setup), library}) {
        if (finding) findings.push_back(*finding);
    }
    judge_given_pair(setup, findings);
    for (const auto* wanted : facts.all("driver.wanted")) {
        findings.push_back({"file-needs-driver",
                            fmt::format("{} needs the driver's {}, which is not found",
                                        base_name(wanted->subject), wanted->value),
                            support_of({wanted}), "driver-missing"});
    }
}

}  // namespace cuwhy::reason
