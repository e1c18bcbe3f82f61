#include "inspect/projects/project.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <span>

#include "compat/markers.hpp"
#include "compat/pep440.hpp"
#include "inspect/projects/pins.hpp"
#include "inspect/projects/readers.hpp"
#include "inspect/projects/source_text.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

constexpr std::size_t kLargestFile = std::size_t{16} << 20;
constexpr std::size_t kMostIncludes = 100;
constexpr std::size_t kMostPins = 1000;
constexpr std::size_t kMostGroups = 64;
constexpr int kNewestPython = 15;

void warn_at(Survey& survey, const std::string& path, const Mention& problem) {
    survey.warn(fmt::format("{}: line {}: {}", path, problem.line, problem.text));
}

bool is_of_interest(const Requirement& one) {
    static const auto beside =
        words("python pytorch-cuda cudatoolkit cuda-version cpuonly nvidia-cuda-runtime-cu12");
    return is_a_framework(one.name) || tabled_packages().contains(one.name) ||
           std::ranges::count(beside, one.name) > 0;
}

// A Dockerfile names the place to which it has copied a file, from its own folder or the one above.
std::string original_of(const host::Host& host, const std::string& dockerfile, std::string_view copy) {
    for (;;) {
        for (const auto* folder : {"", "../"}) {
            const auto path = normal_path(parent_path(dockerfile) + "/" + folder + std::string(copy));
            if (host.is(path, host::Kind::file)) return path;
        }
        if (!contains(copy, "/")) return {};
        copy.remove_prefix(copy.find('/') + 1);
    }
}

Result<Done> gather(Survey& survey, const std::string& path, ProjectReader read, std::set<std::string>& seen,
                    Pins& pins) {
    if (!seen.insert(survey.host.real_path(path).value_or(path)).second) return Done{};
    if (seen.size() > kMostIncludes)
        return Error{path + ": only 100 files that include one another are read"};
    const auto bytes = survey.host.read(path, kLargestFile);
    if (!bytes) return bytes.error();
    auto declared = read(plain_text(*bytes));
    if (!declared) return Error{path + ": " + declared.error().message};
    for (const auto& problem : declared->unread) warn_at(survey, path, problem);
    for (const auto& [cuda, line] : declared->cuda_images)
        survey.snapshot.facts.add({"image.cuda",
                                   cuda,
                                   Origin::measured,
                                   {},
                                   {.source = path, .line = line},
                                   "nvidia/cuda:" + cuda});
    auto next = declared->packages.begin();
    const auto add_packages_above = [&](std::uint64_t line) {
        for (; next != declared->packages.end() && next->line < line; ++next) {
            next->file = path;
            if (is_of_interest(*next)) pins.packages.push_back(std::move(*next));
        }
    };
    for (const auto& [address, line] : declared->indexes)
        pins.indexes.push_back({.index = address, .line = line, .file = path});
    for (const auto& [name, line, constraint] : declared->includes) {
        add_packages_above(line);
        const auto before = pins.packages.size();
        if (contains(name, "://")) {
            warn_at(survey, path, {"a file that is included from the network is not read", line});
            continue;
        }
        const auto included = read == read_dockerfile ? original_of(survey.host, path, name)
                                                      : join_path(parent_path(path), name);
        if (included.empty()) {
            warn_at(survey, path, {"the file that is installed from is not in the project", line});
        } else if (const auto done = gather(survey, included, read_requirements, seen, pins); !done) {
            survey.warn(done.error().message);
        }
        for (auto& one : std::span(pins.packages).subspan(before)) one.constraint |= constraint;
    }
    add_packages_above(std::numeric_limits<std::uint64_t>::max());
    return Done{};
}

bool allows(const Requirement& python, const Version& series) {
    // An exact release, or a range that starts at one, names its series.
    const auto named = Version::parse(
        python.versions.substr(std::min(python.versions.size(), python.versions.find_first_not_of("=~"))));
    return (named && named->first(2) == series) || compat::satisfies(series.str(), python.versions) == true ||
           compat::satisfies(series.str() + ".99", python.versions) == true;
}

// Newest first.
std::vector<Version> pythons_for(const Pins& pins) {
    std::vector<Version> pythons;
    for (int minor = kNewestPython; minor >= 5; --minor) pythons.push_back({3, minor});
    pythons.push_back({2, 7});
    for (const auto& one : pins.packages) {
        if (one.name == "python" && one.group.empty())
            std::erase_if(pythons, [&](const Version& series) { return !allows(one, series); });
    }
    return pythons;
}

// A constraint counts if its package is asked for, or is the PyTorch or jaxlib that another one brings.
void drop_idle_constraints(Pins& pins) {
    std::set<std::string> wanted;
    for (const auto& one : pins.packages) {
        if (one.constraint) continue;
        wanted.insert(one.name);
        if (one.name == "jax") wanted.insert("jaxlib");
        if (decides_a_framework(one.name) && !is_a_framework(one.name)) wanted.insert("torch");
    }
    std::erase_if(pins.packages, [&](const Requirement& one) {
        return decides_a_framework(one.name) && !wanted.contains(one.name);
    });
}

Choice::Role role_of(std::string_view path, const std::string& group) {
    static const Pattern variant(R"(requirements(?:[^/]+|/[^/]+)\.txt$)");
    static const Pattern fixes_the_main_one(
        R"((?:lock|fr[eo]+ze|pin|version|gpu|cuda|/(?:base|common|main|runtime|requirements)\.)[^/]*$)");
    static const Pattern development(
        R"((?:^|[-_.])(?:dev|develop|development|tests?|testing|docs?|lint|ci)(?:[-_.]|$))");
    if (development.found_in(group) || (contains(path, "req") && development.found_in(base_name(path))))
        return Choice::Role::development;
    const bool is_variant = !group.empty() || (variant.found_in(path) && !fixes_the_main_one.found_in(path));
    return is_variant ? Choice::Role::variant : Choice::Role::main;
}

// What is installed with that group, on the newest Python for which that is a framework at all.
Pins selected(const Pins& all, const std::string& group, const std::string& cpu) {
    std::optional<Pins> newest;
    for (const auto& python : pythons_for(all)) {
        auto values = compat::linux_marker_values(python, cpu);
        values["extra"] = group;
        Pins pins = all;
        pins.python = python;
        pins.cpu = cpu == "aarch64" ? compat::Cpu::aarch64 : compat::Cpu::x86_64;
        std::erase_if(pins.packages, [&](const Requirement& one) {
            return (!one.group.empty() && one.group != group) ||
                   compat::marker_holds(one.marker, values) != true;
        });
        drop_idle_constraints(pins);
        if (std::ranges::any_of(pins.packages, [](const Requirement& one) {
                return decides_a_framework(one.name) && !one.versions.empty();
            }))
            return pins;
        if (!newest) newest = std::move(pins);
    }
    return newest.value_or(Pins{});
}

// A PyTorch project's extra that exports to TensorFlow is no way to run it.
void drop_second_frameworks(Pins& pins) {
    const auto is_torchs = [](const Requirement& one) {
        return decides_a_framework(one.name) && !one.name.starts_with("tensorflow") &&
               !one.name.starts_with("jax");
    };
    if (std::ranges::none_of(pins.packages,
                             [&](const Requirement& one) { return one.group.empty() && is_torchs(one); }))
        return;
    std::erase_if(pins.packages, [&](const Requirement& one) {
        return !one.group.empty() && decides_a_framework(one.name) && !is_torchs(one);
    });
}

}  // namespace

bool is_project_file(std::string_view path) {
    return reader_for(path) != nullptr;
}

Result<bool> survey_project(Survey& survey, const std::string& path) {
    std::set<std::string> seen;
    Pins pins;
    if (const auto read = gather(survey, path, reader_for(path), seen, pins); !read) return read.error();
    if (pins.packages.size() > kMostPins) return Error{path + ": it names frameworks more than 1,000 times"};
    drop_second_frameworks(pins);
    std::set<std::string> groups{""};
    const auto any_values = compat::linux_marker_values({3, kNewestPython}, survey.projects_cpu);
    for (const auto& one : pins.packages) {
        groups.insert(one.group);
        if (!compat::marker_holds(one.marker, any_values))
            warn_at(survey, one.file, {"the condition on " + one.name + " is not understood", one.line});
    }
    if (groups.size() > kMostGroups)
        return Error{path + ": it has more than 64 groups that name a framework"};

    bool names_one = false;
    for (const auto& group : groups) {
        const auto together = selected(pins, group, survey.projects_cpu);
        names_one |= std::ranges::any_of(together.packages, decides_a_framework, &Requirement::name);
        auto facts = facts_of(together, survey);
        if (!facts) continue;
        const bool loose = facts->empty();
        if (loose && std::ranges::none_of(together.packages, is_a_framework, &Requirement::name)) continue;
        // An image may hold a PyTorch already, which a loose pin leaves in place.
        if (loose && reader_for(path) != read_dockerfile) facts = facts_of_loose(together);
        survey.snapshot.choices.push_back({std::move(*facts), path, role_of(path, group), loose});
    }
    return names_one;
}

}  // namespace cuwhy::inspect
