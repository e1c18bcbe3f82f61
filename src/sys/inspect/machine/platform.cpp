#include "host/memory_groups.hpp"
#include "inspect/machine/machine.hpp"
#include "util/byte_size.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

void note_platforms(Survey& survey, std::string_view kernel) {
    const auto& host = survey.host;
    const auto set = [&](const char* name) { return host.variable(name).has_value(); };
    const auto manager = host.read("/run/systemd/container").value_or("");
    // gVisor's kernel is invented, with this date in every release.
    const bool is_gvisor = contains(kernel, "gvisor") || contains(host.read("/proc/version").value_or(""),
                                                                  "#1 SMP Sun Jan 10 15:06:54 PST 2016");
    // Containers get a Jetson's devices, but not always its release file.
    const bool is_jetson = host.exists("/etc/nv_tegra_release") || host.exists("/dev/nvgpu/igpu0/ctrl") ||
                           host.exists("/dev/nvhost-ctrl-gpu");
    struct Sign {
        FactValue platform;
        bool holds;
    };
    const Sign signs[] = {
        {"platform=colab", set("COLAB_RELEASE_TAG") || set("COLAB_GPU")},
        {"platform=kubernetes", set("KUBERNETES_SERVICE_HOST")},
        {"platform=docker", host.exists("/.dockerenv") || host.exists("/run/.containerenv")},
        {"platform=podman", host.exists("/run/.containerenv")},
        {"platform=apptainer", host.exists("/.singularity.d")},
        {"platform=lxc", manager.starts_with("lxc") || manager.starts_with("systemd-nspawn")},
        {"platform=gvisor", is_gvisor},
        {"platform=slurm", set("SLURM_JOB_ID")},
        {"platform=wsl", contains_caseless(kernel, "microsoft")},
        {"platform=jetson", is_jetson},
    };
    for (const auto& [platform, holds] : signs) {
        if (holds) survey.state(platform);
    }
}

void note_jetson_linux(Survey& survey) {
    static const Pattern release(R"(^# R(\d+) \(release\), REVISION: (\d+(?:\.\d+)?))");
    const std::string path = "/etc/nv_tegra_release";
    const auto text = survey.read_value(path);
    if (const auto match = release.search(text))
        survey.note("l4t.version", std::string((*match)[1]) + "." + std::string((*match)[2]), path);
}

// The first word after `label`, on the line that starts with it.
std::string_view word_after(std::string_view text, std::string_view label) {
    for (const auto line : split(text, '\n')) {
        const auto rest = line.starts_with(label) ? words(line.substr(label.size())) : words("");
        if (!rest.empty()) return rest.front();
    }
    return {};
}

// The tightest limit on the way from our control group up to the root, in either version's layout.
void note_memory_limit(Survey& survey, std::int64_t installed) {
    std::int64_t lowest = installed;
    std::string source;
    for (const auto& group : host::memory_groups(survey.host)) {
        if (group.limit.value_or(lowest) >= lowest) continue;
        lowest = *group.limit;
        source = group.limit_file;
    }
    if (!source.empty()) survey.note("host.memory.limit", format_bytes(lowest), source);
}

void note_limits(Survey& survey) {
    if (const auto kib = parse_integer(word_after(survey.read_value("/proc/meminfo"), "MemTotal:"))) {
        survey.note("host.memory.total", format_bytes(*kib * 1024.0), "/proc/meminfo");
        note_memory_limit(survey, *kib * 1024);
    }
    const auto limits = survey.read_value("/proc/self/limits");
    if (const auto locked = word_after(limits, "Max locked memory"); !locked.empty()) {
        const auto bytes = parse_integer(locked);
        survey.note("host.memory.locked", bytes ? format_bytes(*bytes) : std::string(locked),
                    "/proc/self/limits");
    }
    if (const auto shared = survey.host.space("/dev/shm"); shared && shared->total != 0) {
        survey.note("host.shm.total", format_bytes(shared->total), "/dev/shm");
        survey.note("host.shm.free", format_bytes(shared->free), "/dev/shm");
    }
}

}  // namespace

std::optional<std::int64_t> uptime(Survey& survey) {
    const auto seconds = survey.read_value("/proc/uptime");
    return parse_integer(seconds.substr(0, seconds.find('.')));
}

void survey_platform(Survey& survey) {
    const auto kernel = survey.read_value("/proc/sys/kernel/osrelease");
    survey.state("os=linux");
    survey.note("host.cpu", survey.host.cpu());
    if (!kernel.empty()) survey.note("host.kernel", kernel);
    note_platforms(survey, kernel);
    note_jetson_linux(survey);
    note_limits(survey);
    constexpr std::int64_t kSecondsToSettle = 600;
    if (uptime(survey).value_or(kSecondsToSettle) < kSecondsToSettle)
        survey.state("host.booting=yes", "/proc/uptime");
}

}  // namespace cuwhy::inspect
