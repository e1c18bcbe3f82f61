#include "advise/prescribe/project_edit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "advise/prescribe/installing.hpp"
#include "util/text.hpp"

// The forms follow uv's guide "Using uv with PyTorch", Poetry's "Repositories" and conda's "Managing
// environments".
namespace cuwhy::advise {
namespace {

struct Edit {
    std::vector<Requirement> requirements;
    std::string index;  // for those whose version has a tag

    std::string index_name() const { return "pytorch-" + std::string(base_name(index)); }
};

bool is_from_the_index(const Requirement& requirement) {
    return contains(requirement.versions, "+");
}

// Nothing for a build that is on a page of links, and on no index.
std::optional<Edit> edit_of(const std::vector<std::string>& arguments) {
    Edit edit;
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (*word == "-f") return std::nullopt;
        if (word->ends_with("index-url")) edit.index = *std::next(word);
        if (word->starts_with("--index") || word->starts_with("--extra")) {
            ++word;
        } else if (auto requirement = Requirement::parse(*word)) {
            edit.requirements.push_back(std::move(*requirement));
        }
    }
    return edit;
}

std::string for_uv(const Edit& edit) {
    std::string text = "[project]\ndependencies = [\n";
    std::string sources;
    for (const auto& requirement : edit.requirements) {
        text += "    \"" + requirement.str() + "\",\n";
        if (is_from_the_index(requirement))
            sources += fmt::format("{} = {{ index = \"{}\" }}\n", requirement.package, edit.index_name());
    }
    text += "]";
    if (sources.empty()) return text;
    return fmt::format(
        "{}\n[tool.uv.sources]\n{}[[tool.uv.index]]\nname = \"{}\"\nurl = \"{}\"\nexplicit = true", text,
        sources, edit.index_name(), edit.index);
}

std::string for_poetry(const Edit& edit) {
    std::string text = "[tool.poetry.dependencies]";
    for (const auto& requirement : edit.requirements) {
        std::string more = is_from_the_index(requirement) ? ", source = \"" + edit.index_name() + "\"" : "";
        if (!requirement.extras.empty()) {
            const auto names = requirement.extras.substr(1, requirement.extras.size() - 2);
            more += ", extras = [\"" + replace_all(names, ",", "\", \"") + "\"]";
        }
        const auto version = "\"" + (requirement.versions.empty() ? "*" : requirement.versions) + "\"";
        text += "\n" + requirement.package + " = " +
                (more.empty() ? version : "{ version = " + version + more + " }");
    }
    if (edit.index.empty()) return text;
    return fmt::format("{}\n[[tool.poetry.source]]\nname = \"{}\"\nurl = \"{}\"\npriority = \"explicit\"",
                       text, edit.index_name(), edit.index);
}

std::string for_conda(const Edit& edit) {
    std::string text = "dependencies:\n  - pip\n  - pip:";
    if (!edit.index.empty()) text += "\n      - --extra-index-url " + edit.index;
    for (const auto& requirement : edit.requirements) text += "\n      - " + requirement.str();
    return text;
}

}  // namespace

void add_project_edit(Fix& fix, const Setup& setup) {
    const Fact& manager = *setup.facts.best("project.manager");
    const auto edit = edit_of(fix.pip_arguments);
    if (!edit) return;
    const bool is_uv = manager.is("project.manager=uv");
    const bool is_poetry = manager.is("project.manager=poetry");
    fix.code = is_uv ? for_uv(*edit) : is_poetry ? for_poetry(*edit) : for_conda(*edit);
    fix.note = sentences(
        {fix.note,
         fmt::format("To make it last, put these lines in {} in place of those for the same packages{}, "
                     "and run `{}`.",
                     manager.subject, is_uv || is_poetry ? "" : " and for CUDA",
                     is_uv       ? "uv sync"
                     : is_poetry ? "poetry lock && poetry install"
                                 : "conda env update --prune")});
}

}  // namespace cuwhy::advise
