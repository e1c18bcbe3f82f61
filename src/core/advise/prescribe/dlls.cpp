// DLLs that a survey found missing, damaged or too old.
#include "util/dlls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "advise/prescribe/prescribers.hpp"
#include "advise/terminal.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

// The facts about the first load that fails.
class FailedDllLoad {
public:
    explicit FailedDllLoad(const Setup& setup) : facts_(setup.measured) {
        for (const auto& fact : facts_) {
            if (subject_.empty() && fact.name.is_any({"library.missing", "library.damaged",
                                                      "library.outdated", "symbol.undefined"}))
                subject_ = fact.subject;
        }
    }

    std::vector<std::string> all(const FactName& name) const {
        std::vector<std::string> values;
        for (const Fact* fact : facts_.all(name)) {
            if (fact->subject == subject_ && std::ranges::count(values, fact->value) == 0)
                values.push_back(fact->value);
        }
        return values;
    }
    std::string operator[](const FactName& name) const {
        const auto values = all(name);
        return values.empty() ? "" : values.front();
    }

private:
    const Facts& facts_;
    std::string subject_;
};

// `copy` is the unfit one, if any was found.
Fixes visual_cpp_fixes(const std::string& copy, const Setup& setup) {
    Fix install{.title = "install the latest Visual C++ Redistributable",
                .command = "winget install --exact --id Microsoft.VCRedist.2015+.x64",
                .note =
                    "Without winget, run https://aka.ms/vc14/vc_redist.x64.exe. Do not fetch single DLLs "
                    "from download sites.",
                .safety = Safety::review};
    if (copy.empty() || lower(base_name(parent_path(copy))) == "system32") return {install};
    if (setup.platform.conda() && is_within(copy, setup.facts.value("python.prefix")) &&
        !contains(copy, "site-packages"))
        return {{.title = "update the Visual C++ runtime of this conda environment",
                 .command = Terminal(setup).conda_install() + " \"vc14_runtime>=14.44\"",
                 .safety = Safety::review}};
    install.title = "rename " + copy + ", which hides the system's, and " + install.title;
    return {install};
}

// `installed` tells by its tag where the package came from. Empty if that is nowhere we know.
std::string reinstall_command(const std::string& pins, std::string_view installed, const Setup& setup) {
    static const Pattern from_pytorchs_index(R"(^(?:torch\w*|xformers)==[\d.]+(dev\d+)?\+(cu\d+|cpu)$)");
    const Terminal terminal(setup);
    const auto command = terminal.pip_reinstall() + " --no-deps " + pins;
    const auto match = from_pytorchs_index.search(installed);
    if (!match) return contains(installed, "+") ? "" : command;
    return command + " --index-url " +
           terminal.quote(terminal.torch_index() + ((*match)[1].empty() ? "" : "nightly/") +
                          std::string((*match)[2]));
}

Fix install_again(const std::string& pin, const FailedDllLoad& load, const Setup& setup) {
    const bool is_for_other_python = is_pythons_dll(load["library.missing"]);
    return {
        .title = fmt::format("install {} again, as {}", pin.substr(0, pin.find('=')),
                             is_for_other_python ? "this copy is for another Python"
                                                 : "its files are not as they were installed"),
        .command = reinstall_command(Terminal(setup).quote(pin), pin, setup),
        .note = is_for_other_python ? "" : "If that happens again, look in your virus scanner's quarantine.",
        .safety = Safety::review};
}

Fix leave_torch_2_4_0(const Setup& setup) {
    const Terminal terminal(setup);
    auto pins = terminal.quote("torch==2.4.1");
    for (const auto& [name, release] : {std::pair("torchvision", "0.19.1"), {"torchaudio", "2.4.1"}}) {
        if (setup.facts.has(FactName::of("package.", name)))
            pins += " " + terminal.quote(fmt::format("{}=={}", name, release));
    }
    return {.title = "move to PyTorch 2.4.1, which does without that DLL",
            .command =
                reinstall_command(pins, fmt::format("torch=={}", setup.facts.value("package.torch")), setup),
            .safety = Safety::review};
}

Fix add_to_the_search(const std::vector<std::string>& folders, const FailedDllLoad& load,
                      const Setup& setup) {
    if (load["load.ignores"].empty())
        return {.command = Terminal(setup).first_on_path(folders),
                .note = "Start the program from the same window.",
                .safety = Safety::review};
    Fix fix{.code = "import os",
            .note = "Put it before the import that fails. From Python 3.8, PATH does not count for that."};
    for (const auto& folder : folders)
        fix.code += "\nos.add_dll_directory(r\"" + replace_all(folder, "\"", "") + "\")";
    return fix;
}

Fixes use_copies(const FailedDllLoad& load, const Setup& setup) {
    std::vector<std::string> folders;
    for (const auto& copy : load.all("library.elsewhere")) {
        if (std::ranges::count(folders, parent_path(copy)) == 0) folders.push_back(parent_path(copy));
    }
    Fix fix = add_to_the_search(folders, load, setup);
    fix.title =
        fmt::format("add {}, which holds {}, to the search", join(folders, " and "), load["library.missing"]);
    return {fix};
}

// In a folder of their own, where they replace no other package's files.
Fixes install_wheels(const FailedDllLoad& load, const Setup& setup) {
    const Terminal terminal(setup);
    const auto target = shown_path(join_path(setup.facts.value("python.prefix"), "cuda-dlls"));
    std::vector<std::string> pins;
    std::vector<std::string> folders;
    for (const auto& name : load.all("library.missing")) {
        const auto wheel = wheel_for_dll(name, setup);
        if (!wheel || !setup.facts.has("python.prefix")) return {};
        const auto folder = shown_path(target + "/" + wheel->folder);
        if (std::ranges::count(pins, wheel->pin) == 0) pins.push_back(wheel->pin);
        if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
    }
    Fix fix = add_to_the_search(folders, load, setup);
    fix.title = "install " + join(pins, " and ") + " in a folder of their own, and add that to the search";
    const auto install =
        terminal.command_of(terminal.pip_install() + " --no-deps --target " + terminal.quote(target), pins);
    fix.command = fix.command.empty() ? install : terminal.then(install, fix.command);
    fix.safety = Safety::review;
    return {fix};
}

}  // namespace

Fixes unfit_dlls(const Setup& setup) {
    const FailedDllLoad load(setup);
    const auto missing = load.all("library.missing");
    if (const auto owner = load["library.owner"]; fit_for_command(owner))
        return {install_again(owner, load, setup)};
    if (std::ranges::any_of(missing, is_vc_runtime)) return visual_cpp_fixes({}, setup);
    for (const auto& name : FactNameList{"library.outdated", "library.provider", "library.damaged"}) {
        if (is_vc_runtime(load[name])) return visual_cpp_fixes(load[name], setup);
    }
    if (const auto damaged = load["library.damaged"]; !damaged.empty())
        return {{.title = "replace " + damaged +
                          " with a whole 64-bit copy, by installing again what brought it"}};
    if (missing.empty()) return {};
    if (missing[0].starts_with("libomp140") && setup.facts.value("package.torch").starts_with("2.4.0"))
        return {leave_torch_2_4_0(setup)};
    if (load.all("library.elsewhere").size() == missing.size()) return use_copies(load, setup);
    if (lower(missing[0]) == "zlibwapi.dll")
        return {{.title = "use cuDNN 8.9.5 or later, which needs no zlibwapi.dll, or put a 64-bit one beside "
                          "cuDNN's DLLs"}};
    return install_wheels(load, setup);
}

}  // namespace cuwhy::advise
