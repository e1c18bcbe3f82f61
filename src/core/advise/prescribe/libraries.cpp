// Libraries that are shadowed, overwritten or absent.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "advise/needs.hpp"
#include "advise/prescribe/installing.hpp"
#include "advise/prescribe/prescribers.hpp"
#include "advise/terminal.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

constexpr std::string_view kOldPathAfter = "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}";

using Entries = std::set<std::string>;

// The folders from which a GPU library comes although it lies outside the Python environment.
Entries foreign_folders(const Facts& facts) {
    const auto prefix = facts.value("python.prefix");
    Entries folders;
    for (const auto& name : FactNameList{"symbol.user", "library.path"}) {
        for (const Fact* library : facts.all(name)) {
            const bool is_driver = base_name(library->value).starts_with("libcuda.") ||
                                   base_name(library->value).starts_with("libnvidia");
            if (prefix.empty() || is_driver || is_within(library->value, prefix)) continue;
            folders.insert(parent_path(normal_path(library->value)));
        }
    }
    return folders;
}

std::optional<Fix> corrected_variable(const Facts& facts, const std::string& variable, const Entries& wrong) {
    const Fact* setting = facts.best(FactName::of("env.", variable));
    if (setting == nullptr || setting->origin != Origin::measured) return std::nullopt;
    std::vector<std::string> kept;
    std::vector<std::string> dropped;
    for (const auto entry : words(setting->value, variable == "LD_PRELOAD" ? ": " : ":;")) {
        auto& list = wrong.contains(normal_path(entry)) ? dropped : kept;
        if (std::find(list.begin(), list.end(), entry) == list.end()) list.emplace_back(entry);
    }
    if (dropped.empty()) return std::nullopt;

    std::vector<std::string> places;
    for (const Fact* setter : facts.all("library.setter")) {
        const auto place = setter->place.source + ":" + std::to_string(setter->place.line);
        const bool listed = std::find(places.begin(), places.end(), place) != places.end();
        if (!listed && setter->subject == variable && wrong.contains(normal_path(setter->value)))
            places.push_back(place);
    }
    const Terminal terminal(facts);
    return Fix{.title = "take " + join(dropped, " and ") + " off " + variable,
               .command = kept.empty() ? terminal.unset(variable) : terminal.set(variable, join(kept, ":")),
               .note = places.empty()
                           ? "No shell profile or activation script sets it, so look in the job script, a "
                             "loaded module or the Dockerfile."
                           : "It is set at " + join(places, " and ") + "; change it there to make this last.",
               .safety = Safety::review};
}

Fixes corrected_variables(const Facts& facts, const Entries& wrong) {
    Fixes fixes;
    for (const auto* variable : {"LD_PRELOAD", "LD_LIBRARY_PATH"}) {
        if (auto fix = corrected_variable(facts, variable, wrong)) fixes.push_back(std::move(*fix));
    }
    return fixes;
}

Fix reinstall_only(const Facts& facts, std::vector<std::string> rivals, const std::string& keeper) {
    const Terminal terminal(facts);
    const std::string version(facts.value(FactName::of("package.", keeper)));
    std::erase(rivals, keeper);
    Fix fix{
        .title = "remove " + join(rivals, " and ") + ", and reinstall " + keeper + ", whose files they share",
        .command = terminal.pip_uninstall(),
        .safety = Safety::review};
    for (const auto& rival : rivals) fix.command += " " + terminal.quote(rival);
    fix.command =
        terminal.then(fix.command, terminal.pip_install() + " " + terminal.reinstall_flag() + " --no-deps " +
                                       terminal.quote(keeper + (version.empty() ? "" : "==" + version)));
    fix.install = {{keeper, version, {}}};
    return fix;
}

struct Wheel {
    std::string_view stem;    // of the file, after "lib"
    std::string_view name;    // between "nvidia-" and "-cu12"
    std::string_view folder;  // under site-packages/nvidia
    std::array<int, 3> abi;   // the number after ".so." for CUDA 11, 12 and 13
    bool apart = false;       // it keeps its own folder and suffix under CUDA 13
};

constexpr std::array<Wheel, 12> kWheels{{
    {"cudnn", "cudnn", "cudnn", {}, true},
    {"nccl", "nccl", "nccl", {2, 2, 2}, true},
    {"cusparseLt", "cusparselt", "cusparselt", {-1, 0, 0}, true},
    {"cublas", "cublas", "cublas", {11, 12, 13}},
    {"cudart", "cuda-runtime", "cuda_runtime", {11, 12, 13}},
    {"nvrtc", "cuda-nvrtc", "cuda_nvrtc", {11, 12, 13}},
    {"cupti", "cuda-cupti", "cuda_cupti", {11, 12, 13}},
    {"nvJitLink", "nvjitlink", "nvjitlink", {-1, 12, 13}},
    {"cufft", "cufft", "cufft", {10, 11, 12}},
    {"curand", "curand", "curand", {10, 10, 10}},
    {"cusolver", "cusolver", "cusolver", {11, 11, 12}},
    {"cusparse", "cusparse", "cusparse", {11, 12, 12}},
}};

// Where several CUDA versions use the name, the program's, or else the commonest.
std::optional<int> cuda_major_for(const Wheel& wheel, int abi, const Facts& facts) {
    const int own = program_cuda(facts).value_or(Version{12}).part(0);
    for (const int major : {own, 12, 11, 13}) {
        if (major < 11 || major > 13) continue;
        const bool has_cudnn = abi == 9 || (abi == 8 && major < 13);
        if (wheel.stem == "cudnn" ? has_cudnn : wheel.abi.at(major - 11) == abi) return major;
    }
    return std::nullopt;
}

Fix wheel_fix(const Wheel& wheel, int abi, int major, const Facts& facts) {
    const Terminal terminal(facts);
    const bool merged = major >= 13 && !wheel.apart;
    const auto package = fmt::format("nvidia-{}{}", wheel.name, merged ? "" : fmt::format("-cu{}", major));
    const auto folder = merged ? fmt::format("cu{}", major) : std::string(wheel.folder);
    const auto pin =
        terminal.quote(package + (wheel.stem == "cudnn" || merged ? fmt::format("=={}.*", abi) : ""));
    const auto present = facts.version(FactName::of("package.", package));
    Fix fix{.title = "install " + package + ", and put its folder on the search path",
            .safety = Safety::review};
    const bool uses_python =
        facts.has("python.version") || facts.has("installer") || installed_framework(facts);
    // In the environment, another cuDNN would replace the one that the framework needs.
    if (!uses_python || (wheel.stem == "cudnn" && (present ? present->part(0) != abi : abi < 9))) {
        const auto target = fmt::format("\"$HOME\"/{}{}", wheel.folder, abi);
        fix.title = "install " + package + " in a folder of its own, and put that on the search path";
        fix.command = fmt::format("{0} --target {1} {2} && export LD_LIBRARY_PATH={1}/nvidia/{3}/lib{4}",
                                  terminal.pip_install(), target, pin, folder, kOldPathAfter);
        return fix;
    }
    fix.command = fmt::format(
        R"sh({} {} && export LD_LIBRARY_PATH="$({} -c 'import nvidia.{} as m; print(*m.__path__)')/lib{}")sh",
        terminal.pip_install(), pin, terminal.python(), folder, kOldPathAfter);
    return fix;
}

// Before CUDA 11 there are no wheels, and the file's name holds the whole version.
Fixes old_toolkit_fix(const Version& cuda, const Facts& facts) {
    Fix fix{.title = "install CUDA " + cuda.str() +
                     " and put its libraries on the search path; no other version has this file"};
    if (facts.value("installer") != "conda") return {fix};
    fix.command = Terminal(facts).conda_install() + " -c conda-forge cudatoolkit=" + cuda.str();
    fix.safety = Safety::review;
    return {fix};
}

}  // namespace

Fixes library_path(const Facts& facts) {
    Entries shadows;
    for (const Fact* entry : facts.all("library.shadow.folder")) shadows.insert(normal_path(entry->value));
    auto fixes = corrected_variables(facts, shadows);
    // In a mix of two releases, the copy that fails can be the intruder, and the one that it meets the right
    // one.
    return fixes.empty() ? corrected_variables(facts, foreign_folders(facts)) : fixes;
}

Fixes driver_path(const Facts& facts) {
    const auto kind = facts.value("driver.library_kind");
    const auto library = normal_path(facts.value("driver.library"));
    return kind == "stub" || kind == "compat" ? corrected_variables(facts, {library, parent_path(library)})
                                              : Fixes{};
}

Fixes library_packages(const Facts& facts) {
    const auto cuda = program_cuda(facts);
    Fixes fixes;
    for (const auto& wheel : kWheels) {
        // Other wheels share a folder too, but their files' names differ by CUDA version.
        if (!wheel.apart || !cuda) continue;
        std::vector<std::string> rivals;
        for (const int major : {11, 12, 13}) {
            auto package = fmt::format("nvidia-{}-cu{}", wheel.name, major);
            if (facts.has(FactName::of("package.", package))) rivals.push_back(std::move(package));
        }
        const auto keeper = fmt::format("nvidia-{}-cu{}", wheel.name, cuda->part(0));
        if (rivals.size() > 1 && facts.has(FactName::of("package.", keeper)))
            fixes.push_back(reinstall_only(facts, rivals, keeper));
    }
    for (const Fact* conflict : facts.all("package.conflict")) {
        std::vector<std::string> rivals;
        for (const auto word : words(conflict->value, ", ")) {
            if (facts.has(FactName::of("package.", std::string(word))) && fit_for_command(word))
                rivals.emplace_back(word);
        }
        const auto suffix = cuda ? fmt::format("cuda{}x", cuda->part(0)) : "-gpu";
        const auto keeper = std::find_if(rivals.begin(), rivals.end(), [&](const std::string& name) {
            return name.ends_with("-gpu") || name.ends_with(suffix);
        });
        if (rivals.size() > 1 && keeper != rivals.end())
            fixes.push_back(reinstall_only(facts, rivals, *keeper));
    }
    return fixes;
}

Fixes missing_library(const Facts& facts) {
    static const Pattern file_name(R"(^lib([A-Za-z]+?)(?:_[a-z_]+)?\.so\.(\d{1,2}(?:\.\d)?)\b)");
    static const Pattern runtime_dll(R"(^cudart64_(\d{1,2})(\d)\.dll$)");
    if (const Fact* copy = facts.best("library.elsewhere");
        copy != nullptr && copy->origin == Origin::measured) {
        const auto folder = parent_path(copy->value);
        return {{.title = "add " + folder + ", which holds " + std::string(base_name(copy->value)) +
                          ", to the search path",
                 .command = "export LD_LIBRARY_PATH=" + shell_quote(folder) + std::string(kOldPathAfter),
                 .safety = Safety::review}};
    }
    const auto missing = replace_all(base_name(facts.value("library.missing")), "libcublasLt", "libcublas");
    if (const auto dll = runtime_dll.search(missing)) {
        const auto cuda = *Version::parse(std::string((*dll)[1]) + "." + std::string((*dll)[2]));
        return cuda >= Version{8} && cuda < Version{11} ? old_toolkit_fix(cuda, facts) : Fixes{};
    }
    const auto match = file_name.search(missing);
    const auto wheel = std::find_if(kWheels.begin(), kWheels.end(),
                                    [&](const Wheel& known) { return match && known.stem == (*match)[1]; });
    if (wheel == kWheels.end()) return {};
    const auto abi = *Version::parse((*match)[2]);
    if (abi.size() == 2 && abi < Version{11} && !wheel->apart) return old_toolkit_fix(abi, facts);
    const auto major = cuda_major_for(*wheel, abi.part(0), facts);
    return major ? Fixes{wheel_fix(*wheel, abi.part(0), *major, facts)} : Fixes{};
}

}  // namespace cuwhy::advise
