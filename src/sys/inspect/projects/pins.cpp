#include "inspect/projects/pins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compat/builds.hpp"
#include "compat/pep440.hpp"
#include "knowledge/programs.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

using compat::PackageVersion;
using Releases = std::vector<std::string_view>;

// Addresses may hold passwords, so a pin is quoted from its parts and not from its line.
struct Pin : Requirement {
    std::string quoted = name + versions + (build.empty() ? "" : " (" + build + ")");
    bool implied = false;

    Fact fact(FactName of, std::string value, bool assumed = false) const {
        return {.name = std::move(of),
                .value = std::move(value),
                .origin = Origin::measured,
                .place = {.source = file, .line = line},
                .text = quoted,
                .assumed = assumed || implied};
    }
};

// A package that is named several times has to meet them all.
std::optional<Pin> pin_of(const Pins& pins, std::string_view names) {
    const auto spellings = words(names);
    std::optional<Requirement> all;
    std::string indexes;
    for (const auto& one : pins.packages) {
        if (std::ranges::count(spellings, one.name) == 0) continue;
        indexes += one.index + " ";
        if (one.versions.empty() || (all && contains(all->versions + ",", one.versions + ","))) continue;
        const auto versions = all ? all->versions + "," + one.versions : one.versions;
        if (!all || one.versions.starts_with("==")) all = one;  // the line that decides
        all->versions = versions;
    }
    if (!all) return std::nullopt;
    all->index = indexes;
    return Pin{*all};
}

std::string exact_version(const Pin& pin) {
    for (const auto clause : words(pin.versions, ",")) {
        if (!clause.starts_with("==")) continue;
        const auto version =
            std::string(clause.substr(std::min(clause.size(), clause.find_first_not_of('='))));
        const auto parsed = PackageVersion::parse(version);
        if (parsed)
            return parsed->release.size() == 2 && is_digit(version.back()) && !contains(version, "+")
                       ? version + ".0"
                       : version;
    }
    return {};
}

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
bool add_release(Facts& facts, const std::optional<Pin>& pin, const FactName& name,
                 std::span<const Row> table, Survey& survey) {
    Releases releases;
    for (const auto& row : table) releases.push_back(row.version.text());
    const auto release = pin ? release_of(*pin, releases, survey) : "";
    if (pin && !release.empty()) facts.add(pin->fact(name, release, exact_version(*pin).empty()));
    return !release.empty();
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

// "12.8", "none" for the CPU, "other" for another maker's GPU; empty if the text does not say.
std::string flavour_in(std::string_view text) {
    static const Pattern other(R"(rocm|xpu)");
    static const Pattern tag(R"((?:^|[^a-zA-Z])(cu(?:da)?(?:\d{1,2}\.\d|\d{2,3}))(?:\D|$))");
    std::set<std::string> tags;
    for (const auto& match : tag.search_all(text))
        tags.insert(compat::cuda_of_tag(match[1]).value_or(Version()).str());
    if (!tags.empty()) return tags.size() == 1 ? *tags.begin() : "";
    return other.found_in(text) ? "other" : contains(text, "cpu") ? "none" : "";
}

// Which of a release's builds: by the pin's own tag or index, or else by conda's CUDA package or the one
// index for all.
std::optional<Fact> flavour_of(const Pin& torch, const Pins& pins) {
    const auto flavour_of_index = [](std::string_view addresses) {
        static const Pattern folder(R"(/whl/(?:nightly/|test/)?\w[\w.]*)");
        std::string folders;
        for (const auto& match : folder.search_all(addresses)) folders.append(match[0]).append(" ");
        return flavour_in(folders);
    };
    if (const auto own = flavour_in(torch.versions + " " + torch.build); !own.empty())
        return torch.fact("torch.cuda", own);
    if (const auto own = flavour_of_index(torch.index); !own.empty())
        return torch.fact("torch.cuda", own, true);
    if (const auto toolkit =
            torch.conda ? pin_of(pins, "pytorch-cuda cudatoolkit cuda-version") : std::nullopt) {
        const auto cuda =
            toolkit->versions.starts_with("==") ? Version::parse(toolkit->versions.substr(2)) : std::nullopt;
        if (cuda && cuda->size() >= 2) return toolkit->fact("torch.cuda", cuda->first(2).str());
    }
    std::optional<Fact> found;
    for (const auto& index : pins.indexes) {
        const auto flavour = flavour_of_index(index.index);
        if (flavour.empty() || flavour == "none") continue;
        if (found && found->value != flavour) return std::nullopt;
        found = Pin{index, "a package index for CUDA " + flavour}.fact("torch.cuda", flavour, true);
    }
    return found;
}

}  // namespace

Facts facts_of(const Pins& pins, Survey& warnings) {
    Facts facts;
    const auto torch = torch_of(pins, facts, warnings);
    const auto flavour = torch ? flavour_of(*torch, pins) : std::nullopt;
    if (flavour && flavour->value == "other") return {};
    const auto tensorflow = pin_of(pins, "tensorflow-gpu tensorflow");
    const auto jax = pin_of(pins, "jaxlib") ? pin_of(pins, "jaxlib") : pin_of(pins, "jax");
    for (const auto& pin : {torch, tensorflow, jax}) {
        if (pin && !pin->implied) facts.add(pin->fact(FactName::of("pin.", pin->name), pin->versions));
    }
    bool holds_one = add_release(facts, torch, "torch.version", knowledge::torch_builds_table(), warnings);
    if (holds_one && flavour) facts.add(*flavour);
    holds_one |=
        add_release(facts, tensorflow, "tensorflow.version", knowledge::tensorflow_builds_table(), warnings);
    holds_one |= add_release(facts, jax, "jax.version", knowledge::jax_builds_table(), warnings);
    return holds_one ? facts : Facts();
}

}  // namespace cuwhy::inspect
