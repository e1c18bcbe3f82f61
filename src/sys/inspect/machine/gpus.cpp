#include "compat/gpus.hpp"

#include <algorithm>
#include <tuple>

#include "inspect/machine/machine.hpp"
#include "inspect/machine/nvml.hpp"
#include "inspect/machine/visibility.hpp"
#include "util/byte_size.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// A command line may hold secrets, so a process is known only by its short name.
void note_process(Survey& survey, int gpu, const std::string& pid, const std::string& memory) {
    const auto name = survey.host.read("/proc/" + pid + "/comm").value_or("");
    const auto subject = std::string(trim(pid + " " + name));
    for (const auto* known : survey.facts().all("gpu.process")) {
        if (known->subject == subject && known->place.gpu == gpu) return;
    }
    survey.note_gpu(gpu, "gpu.process", memory, "NVML", subject);
    if (const auto info = survey.host.stat("/proc/" + pid)) {
        survey.note_gpu(gpu, "gpu.process.owner", survey.host.user_name(info->uid), "NVML", subject);
    }
}

void note_nvml_line(Survey& survey, std::string_view line) {
    const auto fields = split(line, '\t');
    if (fields.size() != 4) return;
    const auto name = FactName::read(fields[1]);
    const std::string value(fields[3]);
    const auto gpu = parse_integer(fields[0]);
    if (gpu && name == "gpu.process")
        return note_process(survey, static_cast<int>(*gpu), std::string(fields[2]), value);
    if (gpu) return survey.note_gpu(static_cast<int>(*gpu), name, value, "NVML");
    // Programs get the libcuda that the loader finds, which need not be the one that NVML belongs to.
    if (name == "driver.version" && survey.facts().has(name)) return;
    if (name == "driver.cuda" && survey.facts().holds("driver.library_kind=compat")) return;
    survey.note(name, value, "NVML");
}

std::chrono::seconds nvml_limit(const Survey& survey) {
    // With no persistence mode, the driver takes seconds to wake each GPU.
    const auto usual = 8 + 3 * parse_integer(survey.facts().value("pci.gpus")).value_or(0);
    return std::chrono::seconds(std::clamp<std::int64_t>(
        parse_integer(survey.host.variable("CUWHY_NVML_SECONDS").value_or("")).value_or(usual), 1, 3600));
}

void ask_nvml(Loaders& loaders, const std::vector<std::string>& command) {
    auto& survey = loaders.survey;
    const auto copies = kOnWindows ? std::vector<Location>()
                                   : Process(loaders, survey.host.cpu()).copies("libnvidia-ml.so.1", 0);
    if (kOnWindows ? nvml_library(survey.host).empty()
                   : copies.empty() && !survey.host.variable("LD_PRELOAD"))
        return survey.state("nvml.status=absent");
    const auto limit = nvml_limit(survey);
    const auto outcome = survey.host.run({command, {}, limit});
    if (!outcome) return survey.warn("NVML was not asked: " + outcome.error().message);
    if (!copies.empty() && contains(outcome->out, "libnvidia-ml.so in GDK package is a stub library")) {
        survey.quote("nvml.stub", copies[0].path, {}, {},
                     "libnvidia-ml.so.1 is " + copies[0].path + ", through " + copies[0].found_by);
        return survey.state("nvml.status=absent");
    }
    for (const auto line : split(outcome->out, '\n')) note_nvml_line(survey, line);
    if (survey.facts().holds("nvml.status=ok") && (outcome->timed_out || outcome->crashed()))
        survey.warn("the driver did not finish telling of the fabric, NVLinks and clocks");
    if (survey.facts().has("nvml.status")) return;
    if (outcome->timed_out) {
        survey.quote("nvml.status", "hung", {}, "NVML",
                     "no answer within " + std::to_string(limit.count()) + " s");
    } else if (outcome->crashed()) {
        survey.quote("nvml.status", "crashed", {}, "NVML",
                     kOnWindows ? "it crashed" : "ended by signal " + std::to_string(outcome->signal));
    } else {
        survey.warn("NVML was not asked: " + std::string(trim(outcome->err.substr(0, 200))));
    }
}

void note_model(Survey& survey, int gpu, const compat::GpuModel& model, const std::string& source) {
    survey.note_gpu(gpu, "gpu.name", model.name, source);
    if (!model.capability) return;
    survey.snapshot.facts.add({.name = "gpu.capability",
                               .value = model.capability->dotted(),
                               .origin = Origin::measured,
                               .place = {.source = source, .gpu = gpu},
                               .assumed = !model.verified});
}

void note_gpus_without_nvml(Survey& survey) {
    const Facts known = survey.facts();
    int count = 0;
    for (const auto* device : known.all("pci.gpu")) {
        const Fact* driver = known.best("pci.driver", device->subject);
        if (driver != nullptr && driver->value == "vfio-pci") continue;  // a virtual machine has it
        const auto model = kOnWindows ? compat::find_gpu(device->value)
                                      : compat::find_gpu_by_pci_id(replace_all(
                                            survey.read_value(device->place.source + "/device"), "0x", ""));
        if (model) note_model(survey, count, *model, device->place.source);
        ++count;
    }
    if (count > 0)
        survey.note("gpu.count", std::to_string(count),
                    kOnWindows ? "Device Manager" : "/sys/bus/pci/devices");
    if (!known.holds("platform=jetson")) return;
    const std::string tree = "/proc/device-tree/compatible";
    const auto chips = survey.read(tree).value_or("");
    const std::tuple<const char*, const char*, ComputeCapability> boards[] = {
        {"tegra210", "Jetson TX1 or Nano", {5, 3}}, {"tegra186", "Jetson TX2", {6, 2}},
        {"tegra194", "Jetson Xavier", {7, 2}},      {"tegra234", "Jetson Orin", {8, 7}},
        {"tegra264", "Jetson Thor", {11, 0}},
    };
    for (const auto& [chip, name, capability] : boards) {
        if (contains(chips, chip)) note_model(survey, count, {name, capability}, tree);
    }
}

// The server may lie outside this container, but its clients have its pipe.
void note_mps(Survey& survey) {
    const auto pipe =
        survey.host.variable("CUDA_MPS_PIPE_DIRECTORY").value_or("/tmp/nvidia-mps") + "/control";
    if (survey.host.exists(pipe)) survey.state("gpu.mps=yes", pipe);
}

}  // namespace

void survey_gpus(Loaders& loaders, const std::vector<std::string>& nvml_command) {
    auto& survey = loaders.survey;
    if (!nvml_command.empty()) ask_nvml(loaders, nvml_command);
    if (!survey.facts().has("gpu.count")) note_gpus_without_nvml(survey);
    if (survey.facts().holds("gpu.compute_mode=exclusive")) note_mps(survey);
    survey.snapshot.facts = with_visibility(survey.facts());
}

}  // namespace cuwhy::inspect
