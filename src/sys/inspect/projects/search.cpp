#include "inspect/projects/search.hpp"

#include <algorithm>
#include <limits>

#include "inspect/projects/sources.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// Its docs, examples and copies of other projects.
bool is_beside_the_project(std::string_view path) {
    static const Pattern aside(
        R"((?:^|/)(?:docs?|examples?|tests?|benchmarks?|ci|tools|(?:third|3rd)[-_]?party|external|vendor|wandb)/)",
        Pattern::Case::any);
    return aside.found_in(path);
}

// Tests and demos compile too, and a build leaves copies.
bool is_beside_the_build(std::string_view path) {
    static const Pattern aside(
        R"((?:^|/)(?:samples?|demos?|tutorials?|bench|testing|extern|deps|dependencies|vendored|legacy|deprecated|build|site-packages)/)",
        Pattern::Case::any);
    return is_beside_the_project(path) || aside.found_in(path);
}

bool is_for_another_accelerator(std::string_view path) {
    static const Pattern maker(R"([-_.](?:ascend|npu|camb|mlu|maca|musa|xpu|hpu|tpu|neuron)(?:$|[-_.]))",
                               Pattern::Case::any);
    return maker.found_in(base_name(path));
}

bool is_constraints(std::string_view path) {
    return contains(base_name(path), "constraints");
}

// Two projects are never installed together.
void keep_one_project(Survey& survey, std::size_t earlier, const std::string& later) {
    auto& choices = survey.snapshot.choices;
    const auto first_later = choices.begin() + static_cast<std::ptrdiff_t>(earlier);
    const auto is_held = [](const Choice& choice) { return !choice.loose; };
    if (first_later == choices.end() || std::none_of(choices.begin(), first_later, is_held)) return;
    choices.resize(earlier);
    survey.warn(later + ": an earlier path pins a framework too, so check this one by itself");
}

void survey_nearest_pins(Survey& survey, const std::string& folder, std::vector<std::string> paths) {
    auto nearest = std::numeric_limits<std::ptrdiff_t>::max();
    std::erase_if(paths, [&](const std::string& path) {
        return !is_project_file(path) || is_beside_the_project(path.substr(folder.size())) ||
               is_for_another_accelerator(path) || !survey.host.is(path, host::Kind::file);
    });
    std::ranges::stable_sort(paths, {}, [](const std::string& path) {
        return std::pair(std::ranges::count(path, '/'), is_constraints(path));
    });
    for (const auto& path : paths) {
        const auto depth = std::ranges::count(path, '/');
        if (depth > nearest) break;
        // Constraints install nothing, so they count only beside a framework, or all alone.
        if (is_constraints(path) && depth != nearest && paths.size() > 1) continue;
        const auto names_one = survey_project(survey, path);
        if (!names_one) survey.warn(names_one.error().message);
        if (names_one.value_or(false)) nearest = depth;
    }
    // A Dockerfile further down is one of the ways to run it, and its base image speaks only for that one.
    auto& facts = survey.snapshot.facts;
    facts = facts.where([&](const Fact& fact) {
        const auto& file = fact.place.source;
        return fact.name != "image.cuda" || !file.starts_with(folder) ||
               !contains(file.substr(folder.size() + 1), "/");
    });
}

}  // namespace

Result<Done> survey_named_project(Survey& survey, const std::string& path) {
    const auto earlier = survey.snapshot.choices.size();
    if (const auto read = survey_project(survey, path); !read) return read.error();
    if (survey.snapshot.choices.size() == earlier)
        survey.warn(path +
                    ": it holds no framework to a release that cuwhy knows, so its packages are not judged");
    keep_one_project(survey, earlier, path);
    return Done{};
}

bool survey_nearest_projects(Survey& survey, const std::string& folder, std::vector<std::string> paths) {
    const auto earlier = survey.snapshot.choices.size();
    survey_nearest_pins(survey, folder, paths);
    keep_one_project(survey, earlier, folder);
    std::erase_if(paths,
                  [&](std::string_view path) { return is_beside_the_build(path.substr(folder.size())); });
    return survey_sources(survey, folder, paths) || !survey.snapshot.choices.empty();
}

}  // namespace cuwhy::inspect
