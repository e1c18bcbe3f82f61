// Libraries that are shadowed, overwritten or absent.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "advise/needs.hpp"
#include "advise/prescribe/catalog.hpp"
#include "advise/prescribe/prescribers.hpp"
#include "advise/terminal.hpp"
#include "compat/traits.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

constexpr std::string_view kOldPathAfter = "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}";

using Entries = std::set<std::string>;

// The folders from which a GPU library comes although it lies outside the Python environment.
Entries foreign_folders(const Setup& setup) {
    const auto prefix = setup.facts.value("python.prefix");
    Entries folders;
    for (const auto& name : FactNameList{"symbol.user", "library.path"}) {
        for (const Fact* library : setup.facts.all(name)) {
            const bool is_driver = base_name(library->value).starts_with("libcuda.") ||
                                   base_name(library->value).starts_with("libnvidia");
            if (prefix.empty() || is_driver || is_within(library->value, prefix)) continue;
            folders.insert(parent_path(normal_path(library->value)));
        }
    }
    return folders;
}

std::optional<Fix> corrected_variable(const Setup& setup, const std::string& variable, const Entries& wrong) {
    const Fact* setting = setup.facts.best(FactName::of("env.", variable));
    if (setting == nullptr || setting->origin != Origin::measured) return std::nullopt;
    std::vector<std::string> kept;
    std::vector<std::string> dropped;
    for (const auto entry : words(setting->value, variable == "LD_PRELOAD" ? ": " : ":;")) {
        auto& list = wrong.contains(normal_path(entry)) ? dropped : kept;
        if (std::find(list.begin(), list.end(), entry) == list.end()) list.emplace_back(entry);
    }
    if (dropped.empty()) return std::nullopt;

    std::vector<std::string> places;
    for (const Fact* setter : setup.facts.all("library.setter")) {
        const auto place = setter->place.source + ":" + std::to_string(setter->place.line);
        const bool listed = std::find(places.begin(), places.end(), place) != places.end();
        if (!listed && setter->subject == variable && wrong.contains(normal_path(setter->value)))
            places.push_back(place);
    }
    const Terminal terminal(setup);
    return Fix{.title = "take " + join(dropped, " and ") + " off " + variable,
               .command = kept.empty() ? terminal.unset(variable) : terminal.set(variable, join(kept, ":")),
               .note = places.empty()
                           ? "No shell profile or activation script sets it, so look in the job script, a "
                             "loaded module or the Dockerfile."
                           : "It is set at " + join(places, " and ") + "; change it there to make this last.",
               .safety = Safety::review};
}

Fixes corrected_variables(const Setup& setup, const Entries& wrong) {
    Fixes fixes;
    for (const auto* variable : {"LD_PRELOAD", "LD_LIBRARY_PATH"}) {
        if (auto fix = corrected_variable(setup, variable, wrong)) fixes.push_back(std::move(*fix));
    }
    return fixes;
}

Fix reinstall_only(const Setup& setup, std::vector<std::string> rivals, const std::string& keeper) {
    const Terminal terminal(setup);
    const std::string version(setup.facts.value(FactName::of("package.", keeper)));
    std::erase(rivals, keeper);
    Fix fix{
        .title = "remove " + join(rivals, " and ") + ", and reinstall " + keeper + ", whose files they share",
        .command = terminal.command_of(terminal.pip_uninstall(), rivals),
        .safety = Safety::review};
    fix.command =
        terminal.then(fix.command, terminal.pip_reinstall() + " --no-deps " +
                                       terminal.quote(keeper + (version.empty() ? "" : "==" + version)));
    fix.install = {{keeper, version, {}}};
    return fix;
}

using Wheel = knowledge::NvidiaWheelsRow;

// Where several CUDA versions use the name, the program's, or else the commonest.
std::optional<int> cuda_major_for(const Wheel& wheel, int abi, const Setup& setup) {
    const std::map<int, knowledge::Cell> abis{
        {11, wheel.abi_cuda11}, {12, wheel.abi_cuda12}, {13, wheel.abi_cuda13}};
    for (const int major : {cuda_to_serve(setup).value_or(Version{}).part(0), 12, 11, 13}) {
        if (abis.contains(major) && knowledge::lists(words(abis.at(major).text(), ","), std::to_string(abi)))
            return major;
    }
    return std::nullopt;
}

// From CUDA 13, most share a folder and have no CUDA in their name.
bool is_merged(const Wheel& wheel, int major) {
    return major >= 13 && wheel.apart.raw != "yes";
}

std::string package_for(const Wheel& wheel, int major) {
    return fmt::format("nvidia-{}{}", wheel.name.raw,
                       is_merged(wheel, major) ? "" : fmt::format("-cu{}", major));
}

Fix wheel_fix(const Wheel& wheel, int abi, int major, const Setup& setup) {
    const Terminal terminal(setup);
    const bool merged = is_merged(wheel, major);
    const auto package = package_for(wheel, major);
    const auto folder = merged ? fmt::format("cu{}", major) : std::string(wheel.folder.raw);
    const auto pin =
        terminal.quote(package + (wheel.stem.raw == "cudnn" || merged ? fmt::format("=={}.*", abi) : ""));
    const auto present = setup.facts.version(FactName::of("package.", package));
    Fix fix{.title = "install " + package + ", and put its folder on the search path",
            .safety = Safety::review};
    const bool uses_python =
        setup.facts.has("python.version") || setup.facts.has("installer") || installed_framework(setup);
    // In the environment, another cuDNN would replace the one that the framework needs.
    if (!uses_python || (wheel.stem.raw == "cudnn" && (present ? present->part(0) != abi : abi < 9))) {
        const auto target = fmt::format("\"$HOME\"/{}{}", wheel.folder.raw, abi);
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

// "cudnn" for libcudnn_ops.so.9, and "cublas" for libcublasLt.so.12.
const Wheel* wheel_holding(std::string_view path) {
    const auto name = replace_all(base_name(path), "libcublasLt", "libcublas");
    const auto stem = name.substr(0, name.find_first_of("._"));
    for (const auto& wheel : knowledge::nvidia_wheels_table()) {
        if (stem == "lib" + std::string(wheel.stem.raw)) return &wheel;
    }
    return nullptr;
}

// A PyTorch wheel pins NVIDIA's, so asking for it again brings back the very release that it was made with.
// The one in place goes first, since an installer believes in it even if its files are gone.
Fixes restore_torchs_wheel(const Setup& setup, std::string_view library) {
    const Facts& facts = setup.measured;
    const auto* wheel = wheel_holding(library);
    const auto cuda = facts.version("torch.cuda");
    const std::string torch(facts.value("package.torch"));
    const bool has_wheels =
        std::ranges::any_of(facts, [](const Fact& fact) { return fact.name.starts_with("package.nvidia-"); });
    if (wheel == nullptr || !cuda || !has_wheels || !setup.package.empty() ||
        setup.stack.framework != "torch" || !contains(facts.value("torch.version"), "+cu") || torch.empty() ||
        !fit_for_command(torch))
        return {};
    const Terminal terminal(setup);
    const auto package = package_for(*wheel, cuda->part(0));
    Fix fix{.title = "install the " + package + " that this PyTorch asks for",
            .command = terminal.pip_install() + " " + terminal.quote("torch==" + torch),
            .note = "PyTorch itself stays as it is.",
            .safety = Safety::review};
    if (facts.has(FactName::of("package.", package)))
        fix.command = terminal.then(terminal.pip_uninstall() + " " + package, fix.command);
    return {fix};
}

// The library of a wheel that is damaged, or too old for PyTorch; empty if there is none.
std::string unfit_wheel_library(const Facts& facts) {
    if (facts.has("library.shadow")) return {};
    const auto is_a_wheels = [](const Fact* path) {
        return path != nullptr && contains(path->value, "/nvidia/");
    };
    for (const auto& name : FactNameList{"library.damaged", "library.provider"}) {
        for (const auto* subject : {"import torch", "cuDNN"}) {
            if (const Fact* path = facts.best(name, subject); is_a_wheels(path)) return path->value;
        }
    }
    const auto loaded = facts.version("cudnn.version");
    const auto compiled = facts.version("cudnn.compiled");
    const Fact* cudnn =
        facts.best("library.path", "libcudnn.so." + loaded.value_or(Version{0}).first(1).str());
    return loaded && compiled && loaded->first(2) < compiled->first(2) && is_a_wheels(cudnn) ? cudnn->value
                                                                                             : "";
}

// Before CUDA 11 there are no wheels, and the file's name holds the whole version.
Fixes old_toolkit_fix(const Version& cuda, const Setup& setup) {
    Fix fix{.title = "install CUDA " + cuda.str() +
                     " and put its libraries on the search path; no other version has this file"};
    if (!setup.platform.conda()) return {fix};
    fix.command = Terminal(setup).conda_install() + " -c conda-forge cudatoolkit=" + cuda.str();
    fix.safety = Safety::review;
    return {fix};
}

Fixes supply(const Setup& setup, std::string_view library) {
    static const Pattern file_name(R"(^lib([A-Za-z]+?)(?:_[a-z_]+)?\.so\.(\d{1,2}(?:\.\d)?)\b)");
    static const Pattern runtime_dll(R"(^cudart64_(\d{1,2})(\d)\.dll$)");
    for (const Fact* copy : setup.measured.all("library.elsewhere")) {
        if (setup.platform.windows()) break;
        if (base_name(copy->value) != library && setup.measured.holds("library.missing", library)) continue;
        const auto folder = parent_path(copy->value);
        return {{.title = "add " + folder + ", which holds " + std::string(base_name(copy->value)) +
                          ", to the search path",
                 .command = "export LD_LIBRARY_PATH=" + shell_quote(folder) + std::string(kOldPathAfter),
                 .safety = Safety::review}};
    }
    const auto missing = replace_all(base_name(library), "libcublasLt", "libcublas");
    if (const auto dll = runtime_dll.search(missing)) {
        const auto cuda = *Version::parse(std::string((*dll)[1]) + "." + std::string((*dll)[2]));
        return cuda >= Version{8} && !compat::has_trait("cuda-has-wheels", cuda)
                   ? old_toolkit_fix(cuda, setup)
                   : Fixes{};
    }
    const auto match = file_name.search(missing);
    const auto wheels = knowledge::nvidia_wheels_table();
    const auto wheel = std::find_if(wheels.begin(), wheels.end(), [&](const Wheel& known) {
        return match && known.stem.raw == (*match)[1];
    });
    if (wheel == wheels.end()) return {};
    const auto abi = *Version::parse((*match)[2]);
    if (abi.size() == 2 && !compat::has_trait("cuda-has-wheels", abi) && wheel->apart.raw != "yes")
        return old_toolkit_fix(abi, setup);
    const auto major = cuda_major_for(*wheel, abi.part(0), setup);
    // Before CUDA 12 and cuDNN 9, only some of NVIDIA's wheels exist for Arm.
    if (setup.platform.arm() && (major < 12 || (wheel->stem.raw == "cudnn" && abi.part(0) < 9))) return {};
    return major ? Fixes{wheel_fix(*wheel, abi.part(0), *major, setup)} : Fixes{};
}

}  // namespace

std::optional<DllWheel> wheel_for_dll(std::string_view name, const Setup& setup) {
    static const Pattern numbered(R"(^([A-Za-z]+?)(?:Lt)?(?:_[a-z_]+)?64_(1\d|[89])(?:\d?|\d_0)\.dll$)");
    const auto match = numbered.search(name);
    const auto* wheel = match ? wheel_holding("lib" + std::string((*match)[1])) : nullptr;
    const int abi = match ? small_number((*match)[2]) : 0;
    const auto major = wheel != nullptr ? cuda_major_for(*wheel, abi, setup) : std::nullopt;
    if (!major) return std::nullopt;
    if (is_merged(*wheel, *major))
        return DllWheel{fmt::format("{}=={}.*", package_for(*wheel, *major), abi),
                        fmt::format("nvidia/cu{}/bin/x86_64", *major)};
    return DllWheel{
        package_for(*wheel, *major) + (wheel->stem.raw == "cudnn" ? fmt::format("=={}.*", abi) : ""),
        fmt::format("nvidia/{}/bin", wheel->folder.raw)};
}

Fixes library_path(const Setup& setup) {
    Entries shadows;
    for (const Fact* entry : setup.facts.all("library.shadow.folder"))
        shadows.insert(normal_path(entry->value));
    auto fixes = corrected_variables(setup, shadows);
    // In a mix of two releases, the copy that fails can be the intruder, and the one that it meets the right
    // one.
    return fixes.empty() ? corrected_variables(setup, foreign_folders(setup)) : fixes;
}

Fixes driver_path(const Setup& setup) {
    const auto kind = setup.facts.value("driver.library_kind");
    const auto path =
        setup.facts.value(kind == "stub" || kind == "compat" ? FactName("driver.library") : "nvml.stub");
    const auto library = normal_path(path);
    return path.empty() ? Fixes{} : corrected_variables(setup, {library, parent_path(library)});
}

Fixes library_packages(const Setup& setup) {
    const auto cuda = cuda_to_serve(setup);
    Fixes fixes;
    for (const auto& wheel : knowledge::nvidia_wheels_table()) {
        // Other wheels share a folder too, but their files' names differ by CUDA version.
        if (wheel.apart.raw != "yes" || !cuda || !setup.package.empty()) continue;
        std::vector<std::string> rivals;
        for (const int major : {11, 12, 13}) {
            auto package = fmt::format("nvidia-{}-cu{}", wheel.name.raw, major);
            if (setup.facts.has(FactName::of("package.", package))) rivals.push_back(std::move(package));
        }
        const auto keeper = fmt::format("nvidia-{}-cu{}", wheel.name.raw, cuda->part(0));
        if (rivals.size() > 1 && setup.facts.has(FactName::of("package.", keeper)))
            fixes.push_back(reinstall_only(setup, rivals, keeper));
    }
    for (const Fact* conflict : setup.facts.all("package.conflict")) {
        if (conflict != setup.facts.best("package.conflict", conflict->subject)) continue;
        std::vector<std::string> rivals;
        for (const auto word : words(conflict->value, ", ")) {
            if (setup.facts.has(FactName::of("package.", std::string(word))) && fit_for_command(word))
                rivals.emplace_back(word);
        }
        const auto suffix = cuda ? fmt::format("cuda{}x", cuda->part(0)) : "-gpu";
        const auto keeper = std::find_if(rivals.begin(), rivals.end(), [&](const std::string& name) {
            return name.ends_with("-gpu") || name.ends_with(suffix);
        });
        if (rivals.size() > 1 && keeper != rivals.end())
            fixes.push_back(reinstall_only(setup, rivals, *keeper));
    }
    return fixes.empty() ? restore_torchs_wheel(setup, unfit_wheel_library(setup.measured)) : fixes;
}

Fixes missing_library(const Setup& setup) {
    const Fact* copy = setup.measured.best("library.elsewhere");
    if (setup.platform.jetson && copy == nullptr) return build_for_jetpacks_libraries(setup);
    for (const auto* subject : {"import torch", "cuDNN"}) {
        const Fact* lost = setup.measured.best("library.missing", subject);
        if (lost == nullptr || (copy != nullptr && contains(copy->value, "-packages/"))) continue;
        if (auto fixes = restore_torchs_wheel(setup, lost->value); !fixes.empty()) return fixes;
    }
    const Fact* first = setup.facts.best("library.missing");
    auto fixes = supply(setup, first == nullptr ? "" : first->value);
    if (first == nullptr || fixes.empty() || fixes[0].command.empty()) return fixes;
    // The loader stops at the first, but a survey sees all that one load misses.
    Fix& fix = fixes[0];
    for (const Fact* other : setup.measured.all("library.missing")) {
        if (other->subject != first->subject) continue;
        for (const auto& more : supply(setup, other->value)) {
            if (contains(fix.command, more.command)) continue;
            fix.title += "; the same for " + other->value;
            fix.command = Terminal(setup).then(fix.command, more.command);
        }
    }
    return fixes;
}

}  // namespace cuwhy::advise
