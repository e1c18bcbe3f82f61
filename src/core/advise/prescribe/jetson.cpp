#include "advise/prescribe/jetson.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "advise/advise.hpp"
#include "advise/prescribe/installing.hpp"
#include "advise/prescribe/prescribers.hpp"
#include "advise/terminal.hpp"
#include "compat/specifier.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

using JetsonWheel = knowledge::JetsonWheelsRow;
using JetsonWheels = std::vector<const JetsonWheel*>;

const JetsonWheel* wheel_of(std::string_view package, const KnownJetpack& jetpack) {
    const auto release = *Version::parse(jetpack.release->jetpack.raw);
    for (const auto& wheel : knowledge::jetson_wheels_table()) {
        if (wheel.package.raw == package && compat::admits(wheel.jetpack.raw, release)) return &wheel;
    }
    return nullptr;
}

bool has_other_python(const KnownJetpack& jetpack, const Setup& setup) {
    const auto python = setup.facts.version("python.version");
    return python && python->size() > 1 && python->first(2) != Version::parse(jetpack.release->python.raw);
}

std::string names_of(const JetsonWheels& wheels) {
    std::vector<std::string> names;
    for (const JetsonWheel* wheel : wheels)
        names.push_back(fmt::format("{} {}", wheel->package.raw == "torch" ? "PyTorch" : wheel->package.raw,
                                    wheel->version.raw));
    const auto last = names.back();
    names.pop_back();
    return names.empty() ? last : join(names, ", ") + " and " + last;
}

// `pip_install` starts the command, as in "python -m pip install".
Fix install_wheels(const JetsonWheels& wheels, const std::string& pip_install, const KnownJetpack& jetpack,
                   const Setup& setup) {
    const Terminal terminal(setup);
    Fix fix{.title = fmt::format("install {}, built for {}", names_of(wheels), jetpack.label()),
            .safety = Safety::review};
    std::vector<std::string> downloads;
    std::vector<std::string> arguments;
    for (const JetsonWheel* wheel : wheels) {
        const auto file = words(wheel->file.text());
        // pip reads a wheel's name, which such an address lacks.
        if (file.size() > 1)
            downloads.push_back(fmt::format("wget -O {} {}", terminal.quote(file[1]), file[0]));
        arguments.push_back(file.empty() ? fmt::format("{}=={}", wheel->package.raw, wheel->version.raw)
                                         : std::string(file.back()));
        fix.install.push_back({std::string(wheel->package.raw), std::string(wheel->version.raw),
                               std::string(jetpack.release->cuda.raw)});
        fix.note = sentences({fix.note, std::string(wheel->note.text())});
    }
    for (const JetsonWheel* wheel : wheels) {
        const std::string beside(wheel->beside.text());
        if (!beside.empty() && std::ranges::count(arguments, beside) == 0) arguments.push_back(beside);
    }
    if (wheels.front()->file.text().empty())
        arguments.insert(arguments.end(), {"--index-url", std::string(jetpack.release->wheels.raw)});
    fix.command = terminal.command_of(pip_install, arguments);
    for (auto download = downloads.rbegin(); download != downloads.rend(); ++download)
        fix.command = terminal.then(*download, fix.command);
    if (downloads.empty()) fix.pip_arguments = arguments;
    return fix;
}

Fix torch_for(const KnownJetpack& jetpack, const Setup& setup) {
    JetsonWheels wheels{wheel_of("torch", jetpack)};
    std::string unbuilt;
    for (const std::string name : {"torchvision", "torchaudio"}) {
        const bool may_have = setup.facts.has(FactName::of("package.", name)) ||
                              setup.facts.has(FactName::of("pin.", name)) ||
                              (name == "torchvision" && !setup.facts.has("package.torch"));
        if (!may_have) continue;
        if (const JetsonWheel* wheel = wheel_of(name, jetpack)) {
            wheels.push_back(wheel);
        } else {
            unbuilt =
                sentences({unbuilt, "Build " + name + " from source for it: PyPI's does not go with it."});
        }
    }
    const Terminal terminal(setup);
    const std::string python(jetpack.release->python.raw);
    const bool is_new = has_other_python(jetpack, setup);
    // PyPI's wheel for the CPU has the same version, and an installer would keep it.
    Fix fix = install_wheels(wheels,
                             is_new ? "py" + python + "/bin/python -m pip install" : terminal.pip_reinstall(),
                             jetpack, setup);
    if (is_new) {
        fix.title =
            fmt::format("the wheels for {} are for its own Python {}: make an environment with that and {}",
                        jetpack.label(), python, names_of(wheels));
        fix.command = terminal.then(fmt::format("/usr/bin/python{0} -m venv py{0}", python), fix.command);
        fix.note = sentences({"Activate it, and install the project's other packages there.", fix.note});
        fix.install.push_back({"python", python, {}});
    } else if (!setup.facts.has("python.version")) {
        fix.note = sentences({"It is for Python " + python + ".", fix.note});
    }
    fix.note = sentences({fix.note, unbuilt, assumption_of(jetpack)});
    return fix;
}

bool is_torch_at_fault(const Setup& setup) {
    const auto raised_by = setup.culprit.raised_by;
    if (is_a_companion(setup.package) || is_a_companion(raised_by.view())) return true;
    return setup.stack.framework == "torch" && setup.package.empty() &&
           !knowledge::is_kind(raised_by, knowledge::ProgramKind::extension) &&
           !knowledge::is_kind(raised_by, knowledge::ProgramKind::library);
}

// One that is not PyTorch's own was made for the board if it has JetPack's CUDA, or is NVIDIA's, with "a0+".
bool has_fitting_torch(const KnownJetpack& jetpack, const Setup& setup) {
    const Facts& facts = setup.facts;
    if (is_official_torch(facts) || is_a_companion(setup.package) ||
        is_a_companion(setup.culprit.raised_by.view()))
        return false;
    if (!facts.has("torch.cuda")) return contains(facts.value("torch.version"), "a0+");
    return facts.version("torch.cuda").value_or(Version{}).first(2) ==
           Version::parse(jetpack.release->cuda.raw);
}

// Of a program that took part and needs no PyTorch, as ONNX Runtime; null if the table has none.
const JetsonWheel* runtimes_wheel(const KnownJetpack& jetpack, const Setup& setup) {
    if (has_other_python(jetpack, setup)) return nullptr;
    for (const auto program : setup.culprit.programs) {
        if (const JetsonWheel* wheel = wheel_of(program.str() + "-gpu", jetpack)) return wheel;
    }
    return nullptr;
}

Fix any_package_for(const KnownJetpack& jetpack, const Setup& setup) {
    if (const JetsonWheel* wheel = runtimes_wheel(jetpack, setup)) {
        Fix fix = install_wheels({wheel}, Terminal(setup).pip_reinstall(), jetpack, setup);
        fix.note = sentences({fix.note, assumption_of(jetpack)});
        return fix;
    }
    const auto& release = *jetpack.release;
    return {
        .title = fmt::format(
            "install the package's build for {}, which has CUDA {} and cuDNN {}, or build it on the device",
            jetpack.label(), release.cuda.text(), release.cudnn.text()),
        .note =
            sentences({compat::takes_servers_wheels(release)
                           ? "A wheel for Arm servers does, if it is for that CUDA and has code for this GPU."
                           : fmt::format("Most of PyPI's wheels are not made for a Jetson; look at {}.",
                                         release.wheels.raw),
                       assumption_of(jetpack)})};
}

std::string obstacle_to(const JetsonWish& wish, const KnownJetpack& jetpack) {
    const JetsonWheel* wheel = wheel_of(wish.package, jetpack);
    if (wheel == nullptr) {
        return fmt::format(
            "{} must change: cuwhy knows no wheel of it for {}; look at {}, or build it on the device",
            wish.package, jetpack.label(), jetpack.release->wheels.raw);
    }
    if (compat::admits(wish.versions, *Version::parse(wheel->version.raw))) return {};
    return fmt::format("{} must change: the wheel that cuwhy knows for {} is {}; for others, look at {}",
                       wish.str(), jetpack.label(), wheel->version.raw, jetpack.release->wheels.raw);
}

}  // namespace

std::string assumption_of(const KnownJetpack& jetpack) {
    if (jetpack.fact != nullptr) return {};
    const auto l4t = *Version::parse(jetpack.release->l4t.raw);
    return fmt::format("This assumes {}, which is Jetson Linux {}; `cat /etc/nv_tegra_release` shows yours.",
                       jetpack.label(), l4t.first(2).str());
}

std::string board_against(const KnownJetpack& jetpack, const Setup& setup) {
    const auto served = compat::gpus_of(*jetpack.release);
    for (const auto& gpu : setup.gpus) {
        if (jetpack.fact != nullptr && std::ranges::count(served, gpu.capability) == 0)
            return fmt::format("{} does not run on {}", jetpack.label(), gpu.label);
    }
    return {};
}

Result<Prescription> prescribe_for_jetson(const std::vector<JetsonWish>& wishes, const KnownJetpack& jetpack,
                                          const Setup& setup) {
    const auto blocked_by = [&](std::string obstacle) {
        Prescription none{.obstacle = std::move(obstacle)};
        if (jetpack.fact == nullptr) none.warnings.push_back(assumption_of(jetpack));
        return none;
    };
    JetsonWheels wheels;
    const auto add = [&](const JetsonWheel* wheel) {
        if (std::ranges::count(wheels, wheel) == 0) wheels.push_back(wheel);
    };
    std::vector<std::string> unjudged;
    for (const auto& wish : wishes) {
        if (!wish.uses_cuda) {
            unjudged.push_back(wish.str());
            continue;
        }
        if (auto obstacle = obstacle_to(wish, jetpack); !obstacle.empty())
            return blocked_by(std::move(obstacle));
        if (is_a_companion(wish.package)) add(wheel_of("torch", jetpack));
        add(wheel_of(wish.package, jetpack));
    }
    if (wheels.empty()) {
        return Error{
            "cuwhy's tables have none of these packages; add the framework that they use, as in `cuwhy "
            "prescribe torch " +
            wishes.front().package + "`"};
    }
    // Many packages need it, and PyPI's does not load beside this PyTorch.
    const JetsonWheel* vision = wheel_of("torchvision", jetpack);
    if (!unjudged.empty() && vision != nullptr && std::ranges::count(wheels, wheel_of("torch", jetpack)) > 0)
        add(vision);
    if (has_other_python(jetpack, setup)) {
        return blocked_by(fmt::format("Python {} must change: the wheels for {} are for Python {}",
                                      setup.facts.version("python.version")->first(2).str(), jetpack.label(),
                                      jetpack.release->python.raw));
    }
    const Terminal terminal(setup);
    const bool replaces = std::ranges::any_of(wheels, [&](const JetsonWheel* wheel) {
        return setup.facts.has(FactName::of("package.", std::string(wheel->package.raw)));
    });
    Fix fix =
        install_wheels(wheels, replaces ? terminal.pip_reinstall() : terminal.pip_install(), jetpack, setup);
    Prescription prescription;
    if (!unjudged.empty()) {
        prescription.warnings.push_back("not in cuwhy's tables, and left to the installer: " +
                                        join(unjudged, " "));
        auto second = terminal.command_of(terminal.pip_install(), unjudged);
        if (const auto beside = wheels.front()->beside.text(); !beside.empty())
            second += " " + terminal.quote(beside);
        fix.command = terminal.then(fix.command, second);
        fix.note = sentences(
            {fix.note,
             "A package that asks for another release of these would bring PyPI's in their place."});
    }
    const auto python = setup.facts.has("python.version")
                            ? ""
                            : fmt::format("It needs Python {}.", jetpack.release->python.raw);
    fix.note = sentences({python, fix.note, assumption_of(jetpack)});
    prescription.fix = made_ready({fix}, setup).front();
    return prescription;
}

Fixes jetpack_build(const Setup& setup) {
    const auto jetpack = jetpack_of(setup);
    if (!jetpack || compat::takes_servers_wheels(*jetpack->release)) return {};
    const bool is_torch = is_torch_at_fault(setup) && !has_fitting_torch(*jetpack, setup);
    return {is_torch ? torch_for(*jetpack, setup) : any_package_for(*jetpack, setup)};
}

Fixes build_for_jetpacks_libraries(const Setup& setup) {
    const auto jetpack = jetpack_of(setup);
    if (!jetpack || jetpack->fact == nullptr ||
        compat::in_place_of(setup.facts.value("library.missing"), *jetpack->release).empty())
        return {};
    const bool has_own_torch = is_torch_at_fault(setup) && !compat::takes_servers_wheels(*jetpack->release);
    return {has_own_torch ? torch_for(*jetpack, setup) : any_package_for(*jetpack, setup)};
}

}  // namespace cuwhy::advise
