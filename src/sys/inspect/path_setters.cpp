#include "inspect/path_setters.hpp"

#include <set>

#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

std::set<std::string> start_up_files(const Survey& survey) {
    const auto& host = survey.host;
    std::set<std::string> files{"/etc/environment", "/etc/profile", "/etc/bash.bashrc", "/etc/bashrc"};
    std::vector<std::string> folders{"/etc/profile.d"};
    if (const auto home = host.variable("HOME")) {
        for (const auto name : words(".bash_profile .bash_login .profile .bashrc .zshenv .zprofile .zshrc "
                                     ".cshrc .tcshrc .config/fish/config.fish")) {
            files.insert(join_path(*home, name));
        }
        folders.push_back(*home + "/.bashrc.d");
    }
    for (const auto& prefix :
         {host.variable("CONDA_PREFIX").value_or(""), host.variable("VIRTUAL_ENV").value_or(""),
          std::string(survey.snapshot.facts.value("python.prefix"))}) {
        if (prefix.empty()) continue;
        folders.push_back(normal_path(prefix + "/etc/conda/activate.d"));
        files.insert(normal_path(prefix + "/conda-meta/state"));
        files.insert(normal_path(prefix + "/bin/activate"));
    }
    for (const auto& folder : folders) {
        for (const auto& entry : host.list(folder).value_or({})) files.insert(join_path(folder, entry.name));
    }
    return files;
}

// The loader's own variables stand for their earlier value, which is not this line's doing.
std::string expand_variables(std::string_view line, const host::Variables& variables) {
    static const Pattern reference(R"(\$\{(\w+)(?:[^{}]|\{[^{}]*\})*\}|\$(\w+)|~)");
    constexpr std::size_t kLongest = 65536;
    std::string expanded;
    while (const auto match = expanded.size() < kLongest ? reference.search(line) : std::nullopt) {
        const auto name = (*match)[0] == "~" ? "HOME" : std::string((*match)[1]) + std::string((*match)[2]);
        const auto value = variables.find(name);
        expanded += line.substr(0, line.size() - match->rest.size() - (*match)[0].size());
        expanded += value == variables.end() || name.starts_with("LD_") ? ":" : value->second;
        line = match->rest;
    }
    return expanded + std::string(line);
}

// Only the place is noted: a profile's text may hold secrets.
void note_setters_in(Survey& survey, const std::string& file, const std::string& variable) {
    static const Pattern assignment(R"(^(?:export\s+)?(\w+)=["']?([^"';\s]*))");
    const auto setting = survey.host.variable(variable).value_or("");
    if (setting.empty()) return;
    const auto text = survey.host.read(file, std::size_t{1} << 20).value_or("");
    auto variables = survey.host.variables();
    std::uint64_t number = 0;
    for (auto line : split(text, '\n')) {
        ++number;
        line = trim(line.substr(0, line.find(" #")));
        if (line.starts_with('#')) continue;
        if (const auto match = assignment.search(line))
            variables[std::string((*match)[1])] = expand_variables((*match)[2], variables);
        if (!contains(line, variable)) continue;
        const auto expanded =
            replace_all(replace_all(expand_variables(line, variables), "\"/", "/"), "'/", "/");
        std::set<std::string> named;
        for (const auto word : words(expanded, ":=;, \t\"'")) named.insert(normal_path(word));
        for (const auto entry : words(setting, ":")) {
            if (!named.contains(normal_path(entry))) continue;
            survey.snapshot.facts.add({"library.setter",
                                       std::string(entry),
                                       Origin::measured,
                                       variable,
                                       {.source = file, .line = number}});
        }
    }
}

}  // namespace

void survey_path_setters(Survey& survey) {
    if (!survey.host.variable("LD_LIBRARY_PATH") && !survey.host.variable("LD_PRELOAD")) return;
    for (const auto& file : start_up_files(survey)) {
        for (const auto* variable : {"LD_LIBRARY_PATH", "LD_PRELOAD"})
            note_setters_in(survey, file, variable);
    }
}

}  // namespace cuwhy::inspect
