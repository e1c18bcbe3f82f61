#include "inspect/python/requirements.hpp"

#include <map>

#include "compat/markers.hpp"
#include "compat/releases.hpp"

namespace cuwhy::inspect {
namespace {

bool applies(const Need& need, const compat::MarkerValues& values) {
    if (!need.is_in_header) return false;
    const auto marker = need.line.find(';');
    return marker == need.line.npos || compat::marker_holds(need.line.substr(marker + 1), values) == true;
}

}  // namespace

void note_requirements(Survey& survey, const Packages& packages) {
    for (const auto& package : packages) {
        if (compat::cuda_source(package.name)) note_version(survey, package);
    }
    if (find_package(packages, "torch") == nullptr) return;
    const auto values = compat::linux_marker_values(
        survey.facts().version("python.version").value_or(Version{3, 12}), survey.host.cpu());
    // When a package of the tables moves, the installer moves what that requires.
    std::map<std::string, std::string> followers;
    for (const auto& package : packages) {
        if (!compat::cuda_source(package.name)) continue;
        for (const auto& need : needs_of(survey.host, package)) {
            if (applies(need, values)) followers.emplace(need.name, package.name);
        }
    }
    const auto may_move = [](const std::string& name) {
        return name == "torch" || compat::cuda_source(name);
    };
    for (const auto& package : packages) {
        if (package.version.empty()) continue;
        const auto leader = followers.find(package.name);
        if (survey.facts().best("load.after", "import " + package.name) != nullptr)
            survey.note("compiled_for_torch", package.name, {},
                        leader == followers.end() ? "" : leader->second);
        if (leader != followers.end()) continue;
        for (const auto& need : needs_of(survey.host, package)) {
            if (may_move(need.name) && !need.versions.empty() && applies(need, values))
                survey.quote("requirement", need.name + need.versions, package.name, package.metadata,
                             "Requires-Dist: " + need.line);
        }
    }
}

}  // namespace cuwhy::inspect
