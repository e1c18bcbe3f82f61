#include "app/into/recipe.hpp"

#include <algorithm>

#include "host/terminal.hpp"
#include "inspect/defines.hpp"
#include "inspect/python/windows_layout.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

bool has_word(const Words& all, std::string_view word) {
    return std::ranges::find(all, word) != all.end();
}

// The one that made the environment, by its history, goes before any other.
Result<std::string> find_conda(const std::string& prefix, const host::Host& host) {
    Words found;
    for (const auto* variable : {"CONDA_EXE", "MAMBA_EXE"}) {
        if (const auto path = host.variable(variable); path && host.exists(*path)) found.push_back(*path);
    }
    for (const auto* name : {"conda", "mamba", "micromamba"}) {
        if (const auto path = host.which(name)) found.push_back(*path);
    }
    if (found.empty())
        return Error{prefix + " is a conda environment, but conda, mamba and micromamba are not on PATH"};
    static const Pattern first_command(R"(# cmd: (\S+))");
    const auto history = host.read(prefix + "/conda-meta/history").value_or("");
    const auto maker = first_command.search(history);
    const auto same = std::ranges::find_if(
        found, [&](const std::string& path) { return maker && base_name(path) == base_name((*maker)[1]); });
    return same == found.end() ? found.front() : *same;
}

Words conda_arguments(const Cargo& cargo, const std::string& python) {
    Words channels;
    Words specs;
    const auto is_needed = [&](const inspect::CondaPackage& package) {
        return std::ranges::any_of(cargo.conda,
                                   [&](const auto& other) { return has_word(other.needs, package.name); });
    };
    for (const auto& package : cargo.conda) {
        if (!package.channel.empty() && package.channel != "<unknown>" &&
            !has_word(channels, package.channel))
            channels = channels + Words{"-c", package.channel};
        if (python.empty()) {
            specs.push_back(package.name + "==" + package.version);
        } else if (package.name != "python" && (!package.provides.empty() || !is_needed(package))) {
            specs.push_back(package.name);  // its libraries follow
        }
    }
    if (!python.empty()) specs.push_back("python=" + python);
    if (std::ranges::count(cargo.conda, "pip", &inspect::CondaPackage::name) == 0) specs.emplace_back("pip");
    if (!channels.empty()) channels.emplace_back("--override-channels");
    return channels + specs;
}

std::string activation_of(const std::string& venv, Shell shell) {
    if (shell == Shell::posix) return "source " + shell_quote(venv + "/bin/activate");
    const auto script = as_program(shell_quote(shown_path(venv + "/Scripts/activate"), shell), shell);
    // As Windows is installed, PowerShell runs no script.
    return shell == Shell::cmd ? script : "Set-ExecutionPolicy -Force -Scope Process RemoteSigned; " + script;
}

struct Installer {
    Words create;
    Words install;
    std::string switch_command;
};

Result<Installer> installer_for(const inspect::Environment& old, const std::string& path,
                                const std::string& python, const Cargo& cargo, const host::Host& host) {
    if (inspect::is_embedded_python(host, old.prefix))
        return Error{shown_path(old.prefix) +
                     " is an application's embedded Python, which makes no environments; copy the "
                     "application's folder, and use the command that `cuwhy check` gives for the copy"};
    const auto shell = host::shell_in_use();
    const auto* python_in_it = !kOnWindows                ? "/bin/python"
                               : old.installer == "conda" ? "/python.exe"
                                                          : "/Scripts/python.exe";
    const Words pip{path + python_in_it, "-m", "pip", "install"};
    if (old.installer == "conda") {
        const auto conda = find_conda(old.prefix, host);
        if (!conda) return conda.error();
        // Without .exe, which would pass the shell's function by.
        const auto name = base_name(*conda).substr(0, base_name(*conda).find('.'));
        return Installer{Words{*conda, "create", "--yes", "--prefix", path} + conda_arguments(cargo, python),
                         pip, std::string(name) + " activate " + shell_quote(shown_path(path), shell)};
    }
    const auto settings = host.read(old.prefix + "/pyvenv.cfg").value_or("");
    const bool sees_system = lower(inspect::venv_setting(settings, "include-system-site-packages")) == "true";
    const auto place =
        (sees_system && python.empty() ? Words{"--system-site-packages"} : Words{}) + Words{path};
    const auto activate = activation_of(path, shell);
    const auto own_python = host.real_path(old.executable);
    if (python.empty() && !own_python) return Error{old.prefix + " has no working Python"};
    if (old.installer == "uv") {
        const auto uv = host.which("uv");
        if (!uv) return Error{old.prefix + " was made by uv, which is not on PATH"};
        return Installer{
            Words{*uv, "venv", "--no-project", "--python", python.empty() ? *own_python : python} + place,
            {*uv, "pip", "install", "--python", pip[0]},
            activate};
    }
    // Windows has one launcher for all its Pythons.
    if (const auto launcher = kOnWindows && !python.empty() ? host.which("py") : std::nullopt)
        return Installer{Words{*launcher, "-" + python, "-I", "-B", "-m", "venv"} + place, pip, activate};
    const auto base = python.empty() ? *own_python : host.which("python" + python).value_or("");
    if (base.empty()) return Error{"the prescription needs python" + python + ", which is not on PATH"};
    return Installer{Words{base, "-I", "-B", "-m", "venv"} + place, pip, activate};
}

// The flavour of a build that only PyTorch's index has; otherwise empty.
std::string torch_flavour_of(const inspect::PythonPackage& package) {
    static const Pattern flavoured(R"(^(?:torch|torchvision|torchaudio) .*\+(cu\d+|cpu|rocm[\d.]+)$)");
    const auto text = package.name + " " + package.version;
    const auto match = flavoured.search(text);
    return match ? std::string((*match)[1]) : "";
}

// The fix's arguments leave out what can only be built once the framework is there.
Words compiled_afterwards(const Fix& fix) {
    Words pins;
    for (const auto& moved : fix.install) {
        const auto names_it = [&](const std::string& word) {
            return word.substr(0, word.find_first_of("[=<>")) == moved.package;
        };
        if (moved.package != "python" && std::ranges::none_of(fix.pip_arguments, names_it))
            pins.push_back(moved.package + "==" + moved.version);
    }
    return pins;
}

// The other packages need the usual index too, and uv would look no further than the first that has a name.
Words beside_usual_index(Words arguments, bool is_uv) {
    std::ranges::replace(arguments, std::string("--index-url"), std::string("--extra-index-url"));
    if (!is_uv || !has_word(arguments, "--extra-index-url") || has_word(arguments, "--index-strategy"))
        return arguments;
    return arguments + Words{"--index-strategy", "unsafe-best-match"};
}

}  // namespace

std::string other_python(const Fix& fix) {
    const auto python = std::ranges::find(fix.install, "python", &Install::package);
    return python == fix.install.end() ? "" : python->version;
}

// pip and uv keep an installed version wherever it satisfies a request. So the old versions go in first,
// unresolved, and the installer then moves only those that the prescription rules out.
Result<Recipe> write_recipe(const inspect::Environment& old, const std::string& path, const Fix& fix,
                            const Cargo& cargo, const advise::Terminal& terminal, const host::Host& host) {
    const auto python = other_python(fix);
    const auto installer = installer_for(old, path, python, cargo, host);
    if (!installer) return installer.error();
    Recipe recipe{{{"make the environment", installer->create}}, installer->switch_command};
    const auto index = terminal.index().empty() ? Words{} : Words{"--index-url", terminal.index()};
    const auto install = [&](const char* purpose, const Words& arguments) {
        recipe.steps.push_back({purpose, installer->install + arguments});
    };

    Words names;
    std::map<std::string, Words> pins;  // by flavour
    for (const auto& package : cargo.python) {
        names.push_back(package.name);
        if (python.empty()) pins[torch_flavour_of(package)].push_back(package.name + "==" + package.version);
    }
    for (const auto& [flavour, pinned] : pins) {
        const auto source = flavour.empty() ? index : Words{"--index-url", terminal.torch_index() + flavour};
        install("carry the old packages over (--without PACKAGE leaves one out)",
                source + Words{"--no-deps"} + pinned);
    }

    const bool is_uv = old.installer == "uv";
    const auto compiled = compiled_afterwards(fix);
    auto prescribed = index + beside_usual_index(fix.pip_arguments, is_uv);
    if (has_word(prescribed, "--no-deps")) {  // an old build that only its own page has
        install("install the prescription", fix.pip_arguments);
        prescribed = index + Words{fix.install.front().package};
    }
    if (!compiled.empty()) {
        install("install the prescription", prescribed);
        // The cache would hand back one that was compiled for the old framework.
        install("compile the extensions",
                index + Words{"--no-build-isolation", is_uv ? "--no-cache" : "--no-cache-dir"} + compiled);
    }
    install("install the prescription beside the other packages", prescribed + names);
    return recipe;
}

}  // namespace cuwhy::app
