#include "setup/installed.hpp"

#include <algorithm>

#include "knowledge/programs.hpp"
#include "setup/frames.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy {
namespace {

// "cupy" for cupy-cuda12x, and "flash_attn" for flash-attn.
std::string usual_module(std::string_view package) {
    static const Pattern flavour(R"(-(?:gpu|full|cu\d+|cuda\d+x?)$)");
    return replace_all(flavour.replace_all(lower(package), ""), "-", "_");
}

// Outside site-packages, any folder on the path may be a checkout of the package.
void add_modules_of(std::string_view file, std::set<std::string>& modules) {
    if (const auto module = package_of(file); !module.empty()) {
        modules.insert(lower(module));
        return;
    }
    // Above Python's own folder stands the environment's name, which is often that of a package.
    if (contains(file, "/lib/python")) return;
    for (const auto folder : words(file, "/\\")) modules.insert(usual_module(folder));
}

std::set<std::string> modules_seen(const Incident& incident, const Culprit& culprit, const Facts& facts) {
    std::set<std::string> modules;
    const auto add_program = [&](ProgramId program) {
        if (program.empty()) return;
        modules.insert(usual_module(program.view()));
        for (const auto module : knowledge::program_of(program).modules) modules.insert(lower(module));
    };
    std::ranges::for_each(culprit.programs, add_program);
    for (const auto& frame : incident.frames) add_modules_of(frame.file, modules);
    for (const auto& fact : facts) {
        if (fact.origin == Origin::measured) continue;
        if (fact.name == "uses" || fact.name == "gpu.user") add_program(ProgramId::find(fact.value));
        if (fact.name == "extension.package") modules.insert(usual_module(fact.value));
        if (fact.name == "symbol.user") add_modules_of(fact.value, modules);
    }
    return modules;
}

// The log and the snapshot miss the same library or symbol.
bool was_predicted(const Fact& fact, const Facts& facts) {
    if (fact.name != "library.missing" && fact.name != "symbol.undefined") return false;
    return std::ranges::any_of(facts.all(fact.name), [&](const Fact* other) {
        return other->origin != Origin::measured && other->value == fact.value;
    });
}

}  // namespace

InstalledPackages::InstalledPackages(const Facts& facts) {
    for (const auto& fact : facts) {
        if (fact.origin != Origin::measured || fact.subject.empty()) continue;
        if (fact.name == "extension.package") by_subject_.emplace(fact.subject, fact.value);
        if (fact.name == "extension.torch") by_subject_.emplace(fact.subject, fact.subject);
        if (fact.name == "package.conflict") by_subject_.emplace(fact.subject, fact.subject);
        if (fact.name == "library.overwritten" && fact.value == "onnxruntime")
            by_subject_.emplace(fact.subject, fact.value);
    }
    // A file that the user named is no installed package.
    for (const auto& fact : facts) {
        if (fact.is("extension.role=given")) by_subject_.erase(fact.subject);
    }
}

std::string InstalledPackages::behind(const Fact& fact) const {
    const auto found = fact.origin == Origin::measured ? by_subject_.find(fact.subject) : by_subject_.end();
    return found == by_subject_.end() ? std::string() : found->second;
}

std::string InstalledPackages::at_fault(const std::vector<Fact>& support) const {
    for (const auto& fact : support) {
        // Which of two rivals stays depends on the rest of the environment.
        if (fact.name == "package.conflict") continue;
        if (auto package = behind(fact); !package.empty()) return package;
        if (!fact.name.starts_with("package.")) continue;
        const auto found =
            by_subject_.find("import " + fact.name.str().substr(fact.name.view().find('.') + 1));
        if (found != by_subject_.end()) return found->second;
    }
    return {};
}

std::set<std::string> InstalledPackages::idle(const Incident& incident, const Culprit& culprit,
                                              const Facts& facts) const {
    std::set<std::string> idle;
    for (const auto& [subject, package] : by_subject_) idle.insert(package);
    if (idle.empty()) return idle;
    if (!incident.package_at_fault.empty()) {
        const auto module = usual_module(incident.package_at_fault);
        std::erase_if(idle, [&](const auto& package) { return usual_module(package) == module; });
        return idle;
    }
    const auto seen = modules_seen(incident, culprit, facts);
    std::erase_if(idle, [&](const auto& package) { return seen.contains(usual_module(package)); });
    for (const auto& fact : facts) {
        const auto package = behind(fact);
        if (!idle.contains(package)) continue;
        const auto& file = fact.name == "symbol.user" ? fact.value : fact.subject;
        if (seen.contains(lower(package_of(file))) || was_predicted(fact, facts)) idle.erase(package);
    }
    return idle;
}

ProgramId program_of_package(std::string_view package) {
    if (package.empty()) return {};
    const auto module = usual_module(package);
    for (const auto& program : knowledge::programs()) {
        if (program.package == package || knowledge::lists(program.modules, module)) return program.name;
    }
    return {};
}

}  // namespace cuwhy
