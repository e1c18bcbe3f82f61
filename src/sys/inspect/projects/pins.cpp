#include "inspect/projects/pins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compat/builds.hpp"
#include "compat/pep440.hpp"
#include "inspect/projects/flavour.hpp"
#include "knowledge/programs.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

using compat::PackageVersion;
using Releases = std::vector<std::string_view>;

// An installer takes the newest release that is allowed. A pin that allows the newest of all holds nothing
// back.
std::string release_of(const Pin& pin, const Releases& releases, Survey& survey) {
    std::optional<PackageVersion> newest;
    std::optional<PackageVersion> newest_allowed;
    std::string taken;
    for (const auto release : releases) {
        const auto version = PackageVersion::parse(release);
        newest = std::max(newest, version);
        if (version <= newest_allowed || compat::satisfies(release, pin.versions) != true) continue;
        newest_allowed = version;
        taken = release;
    }
    auto exact = exact_version(pin);
    if (exact.empty()) return newest_allowed == newest ? "" : taken;
    if (PackageVersion::parse(exact.substr(0, exact.find('+'))) <= newest) return exact;
    survey.warn(
        fmt::format("{}: {} {} is newer than cuwhy's tables, and is not judged", pin.file, pin.name, exact));
    return {};
}

template <typename Row>
std::string release_in(std::span<const Row> table, const std::optional<Pin>& pin, Survey& survey) {
    Releases releases;
    for (const auto& row : table) releases.push_back(row.version.text());
    return pin ? release_of(*pin, releases, survey) : "";
}

std::string torch_release(std::optional<Pin> torch, const Pins& pins, Survey& survey) {
    auto release = release_in(knowledge::torch_builds_table(), torch, survey);
    const auto newest = torch && !release.empty() ? newest_on_offer(*torch, pins) : "";
    if (!torch || newest.empty()) return release;
    torch->versions += ",<=" + newest;
    return release_in(knowledge::torch_builds_table(), torch, survey);
}

// The old releases for GPUs had a name of their own.
std::string tensorflow_release(const Pins& pins, const std::optional<Pin>& pin, Survey& survey) {
    auto release = release_in(knowledge::tensorflow_builds_table(), pin, survey);
    const auto number = Version::parse(release);
    const auto* build = number ? compat::tensorflow_build(*number) : nullptr;
    if (!pin || build == nullptr || build->gpu_package.text() != "tensorflow-gpu" ||
        contains(pin->build, "gpu") || pin_of(pins, "tensorflow-gpu"))
        return release;
    survey.warn(fmt::format("{}: tensorflow {} is not judged: its build for GPUs is named tensorflow-gpu",
                            pin->file, release));
    return {};
}

// vLLM, xformers and torchvision each ask for one PyTorch, so pinning one of them pins that too.
std::optional<Pin> torch_pinned_by(const Pin& package, Facts& facts, Survey& survey) {
    const auto table = knowledge::package_pins_table();
    Releases releases;
    for (const auto& row : table) {
        if (row.package.raw == package.name) releases.push_back(row.version.raw);
    }
    const auto release = release_of(package, releases, survey);
    const auto version = PackageVersion::parse(release.substr(0, release.find('+')));
    const auto row = std::ranges::find_if(table, [&](const auto& known) {
        return version && known.package.raw == package.name &&
               PackageVersion::parse(known.version.raw) == version;
    });
    if (!exact_version(package).empty() && version)
        facts.add(package.fact(FactName::of("package.", package.name), release));
    if (row == table.end() || row->torch.text().empty()) return std::nullopt;
    Pin torch = package;
    torch.name = "torch";
    torch.versions = row->torch.text();
    torch.build += " " + package.versions;
    torch.quoted +=
        fmt::format(", {} requires torch{}",
                    exact_version(package).empty() ? "whose release " + release : "which", torch.versions);
    torch.implied = true;
    return torch;
}

std::optional<Pin> torch_of(const Pins& pins, Facts& facts, Survey& survey) {
    auto torch = pin_of(pins, "torch pytorch pytorch-gpu");
    std::set<std::string_view> packages;
    for (const auto& row : knowledge::package_pins_table()) packages.insert(row.package.raw);
    for (const auto name : packages) {
        const auto package = pin_of(pins, name);
        if (package) facts.add(package->fact(FactName::of("pin.", name), package->versions));
        auto implied = package ? torch_pinned_by(*package, facts, survey) : std::nullopt;
        if (implied && torch && torch->preinstalled && in_conflict(*torch, *implied)) torch.reset();
        if (!implied || (torch && !exact_version(*torch).empty())) continue;
        if (torch) implied->versions += "," + torch->versions;
        if (torch) implied->index += torch->index;
        torch = implied;
        // An application has its own way to another PyTorch.
        if (const auto program = ProgramId::find(name);
            !program.empty() && knowledge::program_of(program).kind == knowledge::ProgramKind::application)
            facts.add(package->fact("uses", program.str()));
    }
    return torch;
}

}  // namespace

std::optional<Facts> facts_of(const Pins& pins, Survey& warnings) {
    Facts facts;
    const auto torch = torch_of(pins, facts, warnings);
    const auto release = torch_release(torch, pins, warnings);
    const auto flavour = torch ? flavour_of(*torch, release, pins) : std::nullopt;
    if (flavour && flavour->value == "other") return std::nullopt;
    if (flavour && !release.empty()) facts.add(*flavour);

    bool holds_one = false;
    const auto add = [&](const std::optional<Pin>& pin, const FactName& name, const std::string& taken) {
        if (pin && !pin->implied) facts.add(pin->fact(FactName::of("pin.", pin->name), pin->versions));
        if (!pin || taken.empty()) return;
        facts.add(pin->fact(name, taken, exact_version(*pin).empty()));
        holds_one = true;
    };
    const auto tensorflow = pin_of(pins, "tensorflow-gpu tensorflow");
    const auto jax = pin_of(pins, "jaxlib") ? pin_of(pins, "jaxlib") : pin_of(pins, "jax");
    add(torch, "torch.version", release);
    add(tensorflow, "tensorflow.version", tensorflow_release(pins, tensorflow, warnings));
    add(jax, "jax.version", release_in(knowledge::jax_builds_table(), jax, warnings));
    return holds_one ? facts : Facts();
}

}  // namespace cuwhy::inspect
