#include "inspect/python/variants.hpp"

#include <set>

#include "model/version.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// "311" for 3.11.7, as file names have it.
std::string short_release(const std::optional<Version>& version) {
    return version && version->size() >= 2 ? replace_all(version->first(2).str(), ".", "") : "";
}

bool is_for_other_python(std::string_view path, const std::string& python) {
    static const Pattern tag(R"(\.(?:cpython-|cp)(\d+))");
    const auto match = tag.search(base_name(path));
    return match && !python.empty() && (*match)[1] != python;
}

// "25" for addon_torch25-cuda.so and for torch2.5/ops.so; empty if the path names no release.
std::string torch_named_by(std::string_view path, const Environment& environment) {
    static const Pattern release(R"(torch[-_]?([12])[._]?(\d\d?)(?:\D|$))");
    for (const auto& site : environment.sites) {
        if (!is_within(path, site)) continue;
        const auto below = path.substr(site.size());
        const auto match = contains(below, "torch") ? release.search(below) : std::nullopt;
        if (match) return std::string((*match)[1]).append((*match)[2]);
    }
    return {};
}

}  // namespace

std::vector<std::string> libraries_in_use(const Survey& survey, const Environment& environment,
                                          const Package& package) {
    const auto interpreter = short_release(Version::parse(environment.version));
    std::vector<std::string> paths;
    std::set<std::string> releases;
    for (const auto& library : package.libraries) {
        if (is_for_other_python(library.path, interpreter)) continue;
        paths.push_back(library.path);
        releases.insert(torch_named_by(library.path, environment));
    }
    // With one release to choose from, the package may well load it whatever is installed.
    releases.erase("");
    if (releases.size() < 2) return paths;
    const auto torch = short_release(survey.facts().version("torch.version"));
    std::erase_if(paths, [&](const auto& path) {
        const auto release = torch_named_by(path, environment);
        return !release.empty() && release != torch;
    });
    return paths;
}

std::string variant_family(std::string path) {
    std::erase_if(path, is_digit);
    return path;
}

}  // namespace cuwhy::inspect
