#include "advise/prescribe/project_edit.hpp"

#include <fmt/core.h>

#include "advise/prescribe/installing.hpp"
#include "advise/terminal.hpp"
#include "util/text.hpp"

// The forms follow uv's guide "Using uv with PyTorch", Poetry's "Repositories" and conda's "Managing
// environments".
namespace cuwhy::advise {
namespace {

struct Edit {
    std::vector<Requirement> requirements;
    std::string index;        // for those whose version has a tag
    std::string usual_index;  // the site's
    std::string pythons;
    std::string compiled;  // the package that needs the framework in order to be built
    bool companions_are_untagged = false;

    bool is_from_the_index(const Requirement& requirement) const {
        return contains(requirement.versions, "+") ||
               (companions_are_untagged && is_a_companion(requirement.package));
    }
    std::string index_name() const { return "pytorch-" + std::string(base_name(index)); }
};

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

// Those that a second command installs.
void add_other_members(Edit& edit, const PackageSet& set) {
    for (const auto& member : set.members) {
        if (member.is_wished && !is_a_companion(member.package()) &&
            compat::cuda_source(member.package()) != compat::CudaSource::compiled)
            edit.requirements.push_back(
                {std::string(member.package()), member.wish.extras, "==" + std::string(member.version())});
    }
    for (const auto& text : set.unjudged) {
        if (auto requirement = Requirement::parse(text)) edit.requirements.push_back(std::move(*requirement));
    }
}

std::string for_uv(const Edit& edit) {
    std::string text = "[project]\nrequires-python = \"" + edit.pythons + "\"\ndependencies = [\n";
    std::string sources;
    for (const auto& requirement : edit.requirements) {
        text += "    \"" + requirement.str() + "\",\n";
        if (edit.is_from_the_index(requirement))
            sources += fmt::format("{} = {{ index = \"{}\" }}\n", requirement.package, edit.index_name());
    }
    if (!edit.compiled.empty()) text += "    \"" + edit.compiled + "\",\n";
    text += "]";
    if (!edit.compiled.empty())
        text += "\n[tool.uv]\nno-build-isolation-package = [\"" +
                edit.compiled.substr(0, edit.compiled.find('=')) + "\"]";
    if (!edit.usual_index.empty())
        text += "\n[[tool.uv.index]]\nurl = \"" + edit.usual_index + "\"\ndefault = true";
    if (sources.empty()) return text;
    return fmt::format(
        "{}\n[tool.uv.sources]\n{}[[tool.uv.index]]\nname = \"{}\"\nurl = \"{}\"\nexplicit = true", text,
        sources, edit.index_name(), edit.index);
}

std::string for_poetry(const Edit& edit) {
    std::string text = "[tool.poetry.dependencies]\npython = \"" + edit.pythons + "\"";
    for (const auto& requirement : edit.requirements) {
        std::string more =
            edit.is_from_the_index(requirement) ? ", source = \"" + edit.index_name() + "\"" : "";
        if (!requirement.extras.empty()) {
            const auto names = requirement.extras.substr(1, requirement.extras.size() - 2);
            more += ", extras = [\"" + replace_all(names, ",", "\", \"") + "\"]";
        }
        const auto version = "\"" + (requirement.versions.empty() ? "*" : requirement.versions) + "\"";
        text += "\n" + requirement.package + " = " +
                (more.empty() ? version : "{ version = " + version + more + " }");
    }
    if (!edit.usual_index.empty())
        text += "\n[[tool.poetry.source]]\nname = \"site\"\nurl = \"" + edit.usual_index +
                "\"\npriority = \"primary\"";
    if (edit.index.empty()) return text;
    return fmt::format("{}\n[[tool.poetry.source]]\nname = \"{}\"\nurl = \"{}\"\npriority = \"explicit\"",
                       text, edit.index_name(), edit.index);
}

std::string for_conda(const Edit& edit) {
    std::string text = "dependencies:\n  - python" + edit.pythons + "\n  - pip\n  - pip:";
    if (!edit.usual_index.empty()) text += "\n      - --index-url " + edit.usual_index;
    if (!edit.index.empty()) text += "\n      - --extra-index-url " + edit.index;
    for (const auto& requirement : edit.requirements) text += "\n      - " + requirement.str();
    return text;
}

}  // namespace

void add_project_edit(Fix& fix, const PackageSet& set, const Setup& setup) {
    const Fact& manager = *setup.facts.best("project.manager");
    auto edit = edit_of(fix.pip_arguments);
    const auto pythons = set.pythons();
    if (!edit || pythons.empty()) return;
    edit->companions_are_untagged = set.build != nullptr && has_untagged_companions(*set.build);
    if (edit->companions_are_untagged) add_other_members(*edit, set);
    edit->usual_index = Terminal(setup).index();
    edit->pythons =
        fmt::format(">={},<{}.{}", pythons.front().str(), pythons.back().part(0), pythons.back().part(1) + 1);
    for (const auto& member : set.members) {
        if (compat::cuda_source(member.package()) == compat::CudaSource::compiled)
            edit->compiled = fmt::format("{}=={}", member.package(), member.version());
    }
    const bool is_uv = manager.is("project.manager=uv");
    const bool is_poetry = manager.is("project.manager=poetry");
    fix.code = is_uv ? for_uv(*edit) : is_poetry ? for_poetry(*edit) : for_conda(*edit);
    const std::string sync = is_uv       ? "uv sync"
                             : is_poetry ? "poetry lock && poetry install"
                                         : "conda env update --prune";
    const auto lines = fmt::format("put these lines in {} in place of those for the same packages{}",
                                   manager.subject, is_uv || is_poetry ? "" : " and for CUDA");
    const bool holds_all = is_uv || edit->compiled.empty();
    if (set.is_complete && holds_all) {
        fix.command = sync;
        fix.note = sentences({"First " + lines + ".", fix.note});
        return;
    }
    fix.note = sentences(
        {fix.note, fmt::format("To make it last, {}, and run `{}`.", lines, sync),
         holds_all ? "" : "That file cannot hold " + edit->compiled + ", which is built afterwards."});
}

}  // namespace cuwhy::advise
