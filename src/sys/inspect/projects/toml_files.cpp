#include <fmt/core.h>

#include <span>

#include "inspect/projects/readers.hpp"
#include "inspect/python/packages.hpp"
#include "inspect/toml_text.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

using Toml = toml::node_view<const toml::node>;

std::string text_of(Toml node) {
    return node.value_or(std::string());
}

std::uint64_t line_of(Toml node) {
    return node ? node.node()->source().begin.line : 0;
}

// Many settings take one value or a list of them.
std::vector<Toml> items_of(Toml node) {
    if (!node.is_array()) return node ? std::vector{node} : std::vector<Toml>{};
    std::vector<Toml> items;
    for (const auto& item : *node.as_array()) items.emplace_back(item);
    return items;
}

std::vector<std::pair<std::string, Toml>> entries_of(Toml node) {
    std::vector<std::pair<std::string, Toml>> entries;
    if (const auto* table = node.as_table()) {
        for (const auto& [key, value] : *table) entries.emplace_back(key.str(), Toml(value));
    }
    return entries;
}

std::string both(const std::string& one, const std::string& other) {
    return one.empty() || other.empty() ? one + other : "(" + one + ") and (" + other + ")";
}

// Poetry and Pipenv also write a marker's parts as keys.
std::string marker_of(Toml entry) {
    auto marker = text_of(entry["markers"]) + text_of(entry["marker"]);
    if (entry["platform"]) marker = both(marker, "sys_platform == '" + text_of(entry["platform"]) + "'");
    for (const std::string variable : {"sys_platform", "platform_system", "platform_machine"}) {
        if (entry[variable]) marker = both(marker, variable + " " + text_of(entry[variable]));
    }
    Declared python;
    python.add_named("python", text_of(entry["python"]), {});
    for (const auto& one : python.packages) {
        for (const auto clause : words(one.versions, ",")) {
            const auto bound = std::min(clause.size(), clause.find_first_not_of("<>=!~"));
            marker = both(
                marker, fmt::format("python_version {} '{}'", clause.substr(0, bound), clause.substr(bound)));
        }
    }
    return marker;
}

class Manifest {
public:
    explicit Manifest(const toml::table& file) : root_(file), tool_(root_["tool"]) {}

    Declared read() {
        read_standard();
        const auto required = declared_.packages.size();
        for (const auto* list : {"constraint-dependencies", "override-dependencies"})
            add_list(tool_["uv"][list]);
        for (auto& one : std::span(declared_.packages).subspan(required)) one.constraint = true;
        add_list(tool_["uv"]["dev-dependencies"], "dev");
        for (const auto& [group, list] : entries_of(tool_["pdm"]["dev-dependencies"])) add_list(list, group);
        for (const auto& [name, one] : entries_of(tool_["hatch"]["envs"]))
            add_list(one["dependencies"], name);
        add_table(tool_["poetry"]["dependencies"], {});
        for (const auto& [name, one] : entries_of(tool_["poetry"]["group"]))
            add_table(one["dependencies"], {.group = name});
        add_table(root_["packages"], {});
        for (const auto pixi : {root_, tool_["pixi"]}) {
            read_pixi_feature(pixi, "");
            add_indexes(pixi["pypi-options"]);
            for (const auto& [name, feature] : entries_of(pixi["feature"])) read_pixi_feature(feature, name);
        }
        for (const auto index : indexes()) {
            if (!index["explicit"].value_or(false) && text_of(index["priority"]) != "explicit")
                declared_.indexes.push_back({text_of(index["url"]), line_of(index)});
        }
        add_indexes(tool_["uv"]);
        apply_uv_sources();
        return std::move(declared_);
    }

private:
    std::vector<Toml> indexes() const {
        std::vector<Toml> all;
        for (const auto list :
             {tool_["uv"]["index"], tool_["poetry"]["source"], tool_["pdm"]["source"], root_["source"]})
            std::ranges::copy(items_of(list), std::back_inserter(all));
        return all;
    }

    std::string address_of(const std::string& index) const {
        for (const auto known : indexes()) {
            if (text_of(known["name"]) == index) return text_of(known["url"]);
        }
        return index;
    }

    void add_indexes(Toml options) {
        for (const auto* key : {"index-url", "extra-index-url", "extra-index-urls", "find-links"}) {
            for (const auto address : items_of(options[key]))
                declared_.indexes.push_back({text_of(address), line_of(address)});
        }
    }

    void add_list(Toml list, const std::string& group = {}) {
        for (const auto item : items_of(list))
            declared_.add_pip(text_of(item), {.group = group, .line = line_of(item)});
    }

    void add_table(Toml table, const Requirement& common) {
        for (const auto& [name, value] : entries_of(table)) {
            const auto entries = items_of(value);
            for (const auto entry : entries) {
                Requirement where = common;
                where.line = line_of(entry);
                where.marker = marker_of(entry);
                where.build = text_of(entry["build"]);
                where.index = address_of(text_of(entry["source"]) + text_of(entry["index"]));
                if (entries.size() > 1 && contains(where.marker, "extra")) {
                    where.group = "line " + std::to_string(where.line);
                    where.marker.clear();
                }
                const auto file = text_of(entry["url"]) + text_of(entry["file"]) + text_of(entry["git"]) +
                                  text_of(entry["path"]);
                if (file.empty()) {
                    declared_.add_named(name, text_of(entry) + text_of(entry["version"]), where);
                } else {
                    declared_.add_pip(name + " @ " + file, where);
                }
            }
        }
    }

    void read_standard() {
        const auto project = root_["project"];
        if (const auto python = project["requires-python"])
            declared_.add_named("python", text_of(python), {.line = line_of(python)});
        add_list(project["dependencies"]);
        for (const auto groups : {project["optional-dependencies"], root_["dependency-groups"]}) {
            for (const auto& [group, list] : entries_of(groups)) add_list(list, group);
        }
        for (const auto file : items_of(tool_["setuptools"]["dynamic"]["dependencies"]["file"]))
            declared_.includes.push_back({text_of(file), line_of(file)});
    }

    void read_pixi_feature(Toml feature, const std::string& group) {
        for (const auto part : {feature, feature["target"]["linux-64"], feature["target"]["linux"]}) {
            add_table(part["dependencies"], {.group = group, .conda = true});
            add_table(part["pypi-dependencies"], {.group = group});
        }
    }

    // A source says where a package comes from, under one extra or marker.
    void apply_uv_sources() {
        for (const auto& [name, sources] : entries_of(tool_["uv"]["sources"])) {
            for (const auto source : items_of(sources)) {
                const Requirement where{.name = package_name(name),
                                        .index = address_of(text_of(source["index"])),
                                        .marker = text_of(source["marker"]),
                                        .group = text_of(source["extra"]) + text_of(source["group"]),
                                        .line = line_of(source)};
                if (source["index"]) {
                    declared_.packages.push_back(where);
                } else {
                    declared_.add_pip(name + " @ " + text_of(source["url"]) + text_of(source["path"]), where);
                }
            }
        }
    }

    Toml root_;
    Toml tool_;
    Declared declared_;
};

Declared locked_packages(const toml::table& lock) {
    const Toml root(lock);
    Declared declared;
    for (const auto python : {root["requires-python"], root["metadata"]["python-versions"]}) {
        if (python) declared.add_named("python", text_of(python), {.line = line_of(python)});
    }
    for (const auto package : items_of(root["package"] ? root["package"] : root["packages"])) {
        if (package["source"]["editable"] || package["source"]["virtual"]) continue;  // the project itself
        Requirement where{.index = text_of(package["source"]["registry"]) +
                                   text_of(package["source"]["url"]) + text_of(package["index"]),
                          .line = line_of(package["version"])};
        std::vector<std::string> markers;
        for (const auto one : items_of(package["resolution-markers"]))
            markers.push_back("(" + text_of(one) + ")");
        where.marker = both(join(markers, " or "), text_of(package["marker"]) + text_of(package["markers"]));
        // Which extra brings a package is left open: it may be installed, so it is judged.
        if (contains(where.marker, "extra") || contains(where.marker, "dependency_groups"))
            where.marker.clear();
        declared.add_named(text_of(package["name"]), text_of(package["version"]), where);
    }
    // A lock holds a package once for each extra or platform that needs another release.
    declared.set_rivals_apart();
    return declared;
}

Result<Declared> read_toml(std::string_view text, Declared (*read)(const toml::table&)) {
    try {
        return read(parse_toml(text));
    } catch (const toml::parse_error& error) {
        return Error{fmt::format("line {}: {}", error.source().begin.line, error.description())};
    }
}

}  // namespace

Result<Declared> read_manifest(std::string_view text) {
    return read_toml(text, [](const toml::table& file) { return Manifest(file).read(); });
}

Result<Declared> read_toml_lock(std::string_view text) {
    return read_toml(text, locked_packages);
}

}  // namespace cuwhy::inspect
