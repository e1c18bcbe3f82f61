#include "inspect/python/requirements.hpp"

#include <map>

#include "compat/markers.hpp"
#include "compat/releases.hpp"
#include "inspect/defines.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

constexpr std::string_view kField = "\nRequires-Dist: ";

struct Need {
    std::string name;
    std::string line;
};

template <typename Wanted>
std::vector<Need> needs_of(const Survey& survey, const Package& package, Wanted is_wanted) {
    const auto metadata = header_start(survey.host, package.metadata);
    const auto header = std::string_view(metadata).substr(0, metadata.find("\n\n"));
    std::vector<Need> needs;
    for (auto at = header.find(kField); at != header.npos; at = header.find(kField, at + 1)) {
        auto line = header.substr(at + kField.size());
        line = line.substr(0, line.find_first_of("\r\n"));
        auto name = package_name(line.substr(0, line.find_first_of(" (<>=!~[;")));
        if (is_wanted(name)) needs.push_back({std::move(name), std::string(line)});
    }
    return needs;
}

bool applies(const Need& need, const compat::MarkerValues& values) {
    const auto marker = need.line.find(';');
    return marker == need.line.npos || compat::marker_holds(need.line.substr(marker + 1), values) == true;
}

}  // namespace

void note_requirements(Survey& survey, const Packages& packages) {
    for (const auto& package : packages) {
        if (package.version.empty() || !compat::cuda_source(package.name)) continue;
        if (const auto name = FactName::of("package.", package.name); !survey.facts().has(name))
            survey.note(name, package.version);
    }
    if (find_package(packages, "torch") == nullptr) return;
    const auto values = compat::linux_marker_values(
        survey.facts().version("python.version").value_or(Version{3, 12}), survey.host.cpu());
    // When a package of the tables moves, the installer moves what that requires.
    std::map<std::string, std::string> followers;
    for (const auto& package : packages) {
        if (!compat::cuda_source(package.name)) continue;
        for (const auto& need : needs_of(survey, package, [](const auto&) { return true; })) {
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
        for (const auto& need : needs_of(survey, package, may_move)) {
            const auto field = std::string(kField) + need.line;
            if (const auto versions = required_versions(field, need.name);
                !versions.empty() && applies(need, values))
                survey.quote("requirement", need.name + versions, package.name, package.metadata,
                             field.substr(1));
        }
    }
}

}  // namespace cuwhy::inspect
