#include "inspect/projects/search.hpp"

#include <algorithm>
#include <limits>

#include "util/pattern.hpp"

namespace cuwhy::inspect {
namespace {

// Its docs, examples and copies of other projects.
bool is_beside_the_project(std::string_view path) {
    static const Pattern aside(
        R"((?:^|/)(?:docs?|examples?|tests?|benchmarks?|ci|tools|(?:third|3rd)[-_]?party|external|vendor|wandb)/)",
        Pattern::Case::any);
    return aside.found_in(path);
}

// Such as requirements-mac.txt, but not a file that fixes the main one's releases.
bool is_a_variant(std::string_view path) {
    static const Pattern variant(R"(requirements[^/]+\.txt$)");
    static const Pattern fixes(R"((?:lock|fr[eo]+ze|pin|version|gpu|cuda)[^/]*$)");
    return variant.found_in(path) && !fixes.found_in(path);
}

// Two projects are never installed together.
void keep_earlier_project(Survey& survey, std::size_t its_choices, const std::string& later) {
    survey.snapshot.choices.resize(its_choices);
    survey.warn(later + ": an earlier path pins a framework too, so check this one by itself");
}

}  // namespace

Result<Done> survey_named_project(Survey& survey, const std::string& path) {
    const auto earlier = survey.snapshot.choices.size();
    const auto pinning = survey_project(survey, path);
    if (!pinning) return pinning.error();
    if (*pinning != Pinning::held) {
        survey.warn(path +
                    ": it holds no framework to a release that cuwhy knows, so nothing in it is judged");
    } else if (earlier > 0) {
        keep_earlier_project(survey, earlier, path);
    }
    return Done{};
}

bool survey_nearest_projects(Survey& survey, const std::string& folder, std::vector<std::string> paths) {
    const auto earlier = survey.snapshot.choices.size();
    auto nearest = std::numeric_limits<std::ptrdiff_t>::max();
    std::erase_if(paths, [](const std::string& path) { return !is_project_file(path); });
    std::ranges::stable_sort(paths, {}, [](const std::string& path) {
        return std::pair(std::ranges::count(path, '/'), is_a_variant(path));
    });
    bool main_one_is_loose = false;
    for (const auto& path : paths) {
        const auto depth = std::ranges::count(path, '/');
        if (depth > nearest) break;
        if (is_beside_the_project(path.substr(folder.size())) || !survey.host.is(path, host::Kind::file))
            continue;
        if (main_one_is_loose && is_a_variant(path)) continue;
        const auto pinning = survey_project(survey, path);
        main_one_is_loose |= pinning && *pinning == Pinning::loose && path.ends_with("/requirements.txt");
        if (!pinning) survey.warn(pinning.error().message);
        if (pinning && *pinning != Pinning::no_framework) nearest = depth;
    }
    if (earlier > 0 && survey.snapshot.choices.size() > earlier)
        keep_earlier_project(survey, earlier, folder);
    return !survey.snapshot.choices.empty();
}

}  // namespace cuwhy::inspect
