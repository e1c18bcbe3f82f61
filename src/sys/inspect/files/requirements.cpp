#include "inspect/files/requirements.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "inspect/python/packages.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

std::string_view without_comment(std::string_view line) {
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    line = trim(line);
    return line.starts_with('#') ? std::string_view{}
                                 : trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

bool excludes_linux(std::string_view marker) {
    static const Pattern other(
        R"((?:sys_platform|platform_system|os_name)\s*(?:==\s*['"](?:win|darwin|nt)|!=\s*['"]linux))",
        Pattern::Case::any);
    static const Pattern linux_too(R"(==\s*['"]linux)", Pattern::Case::any);
    return !marker.empty() && other.found_in(marker) && !linux_too.found_in(marker);
}

void add_pip_line(Requirements& found, std::string_view text, std::uint64_t line) {
    static const Pattern option(
        R"(^(-r|--requirement|-c|--constraint|-i|--index-url|--extra-index-url|-f|--find-links)[ =]*(\S+))");
    static const Pattern wheel(R"((?:^|[/ ])([A-Za-z][\w.]*)-(\d[^-/]*)-[^/]*\.whl)");
    static const Pattern named(
        R"(^([A-Za-z][\w.-]*)\s*(?:\[[^\]]*\])?\s*\(?((?:\s*[<>=!~]=*\s*[\w.*+]+\s*,?)*))");
    const auto semicolon = std::min(text.find(';'), text.size());
    if (excludes_linux(text.substr(semicolon))) return;
    text = text.substr(0, semicolon);
    if (const auto flag = option.search(text)) {
        const bool includes = (*flag)[1] == "-r" || (*flag)[1] == "-c" || (*flag)[1] == "--requirement" ||
                              (*flag)[1] == "--constraint";
        found.push_back({includes ? "-r" : "--index", std::string((*flag)[2]), {}, line});
    } else if (const auto file = wheel.search(text)) {
        found.push_back({package_name((*file)[1]), "==" + replace_all((*file)[2], "%2B", "+"), {}, line});
    } else if (const auto match = named.search(text)) {
        found.push_back({package_name((*match)[1]), replace_all(trim((*match)[2]), " ", ""), {}, line});
    }
}

// `channel::name=version=build`, or the same with spaces.
void add_conda_line(Requirements& found, std::string_view text, std::uint64_t line) {
    static const Pattern spec(
        R"(^(?:[\w./-]+::)?([A-Za-z][\w.-]*)\s*([<>=!~]*\s*[\d*][\w.*+]*(?:,[<>=!~]+[\w.*]+)*)?(?:[= ]+(\S+))?)");
    const auto match = spec.search(text);
    if (!match) return;
    auto versions = replace_all((*match)[2], " ", "");
    if (!versions.empty() && is_digit(versions[0])) versions = "=" + versions;
    found.push_back({package_name((*match)[1]), versions, std::string((*match)[3]), line, true});
}

void add_toml_strings(Requirements& found, toml::node_view<const toml::node> list) {
    if (!list.is_array()) return;
    for (const auto& item : *list.as_array())
        add_pip_line(found, item.value_or(std::string()), item.source().begin.line);
}

void add_poetry(Requirements& found, const toml::table& dependencies) {
    for (const auto& [key, node] : dependencies) {
        const toml::node_view<const toml::node> entry(node);
        const auto line = node.source().begin.line;
        if (entry["url"]) add_pip_line(found, entry["url"].value_or(std::string()), line);
        const auto versions =
            entry.is_string() ? entry.value_or(std::string()) : entry["version"].value_or(std::string());
        if (versions.empty()) continue;
        found.push_back({package_name(key.str()),
                         (is_digit(versions[0]) ? "==" : "") + replace_all(versions, " ", ""),
                         {},
                         line});
    }
}

}  // namespace

Requirements parse_requirements_txt(std::string_view text) {
    Requirements found;
    std::uint64_t number = 0;
    for (const auto line : split(text, '\n')) add_pip_line(found, without_comment(line), ++number);
    return found;
}

Requirements parse_environment_yml(std::string_view text) {
    Requirements found;
    bool listing = false;
    std::size_t pip_indent = std::string_view::npos;
    std::uint64_t number = 0;
    for (const auto raw : split(text, '\n')) {
        const auto line = without_comment(raw);
        const auto indent = raw.find_first_not_of(' ');
        ++number;
        if (!line.empty() && !line.starts_with('-') && indent == 0)
            listing = line.starts_with("dependencies:");
        if (!listing || !line.starts_with('-')) continue;
        auto item = trim(line.substr(1));
        if (item.size() > 1 && (item[0] == '"' || item[0] == '\'')) item = item.substr(1, item.size() - 2);
        if (indent <= pip_indent) pip_indent = item == "pip:" ? indent : std::string_view::npos;
        (indent > pip_indent ? add_pip_line : add_conda_line)(found, item, number);
    }
    return found;
}

Result<Requirements> parse_pyproject(std::string_view text) {
    Requirements found;
    try {
        const toml::table project = toml::parse(text);
        add_toml_strings(found, project["project"]["dependencies"]);
        if (const auto* poetry = project["tool"]["poetry"]["dependencies"].as_table())
            add_poetry(found, *poetry);
        for (const auto indexes : {project["tool"]["uv"]["index"], project["tool"]["poetry"]["source"]}) {
            for (std::size_t i = 0; indexes[i]; ++i)
                found.push_back({"--index",
                                 indexes[i]["url"].value_or(std::string()),
                                 {},
                                 indexes[i].node()->source().begin.line});
        }
    } catch (const toml::parse_error& error) {
        return Error{fmt::format("line {}: {}", error.source().begin.line, error.description())};
    }
    return found;
}

}  // namespace cuwhy::inspect
