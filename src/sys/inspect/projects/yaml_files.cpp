#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "inspect/projects/readers.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

using Yaml = YAML::Node;

// The library throws at a key that is absent, and at a node of another kind.
Yaml at(const Yaml& node, const char* key) {
    return node.IsMap() && node[key] ? node[key] : Yaml();
}

std::string text_of(const Yaml& node) {
    return node.IsScalar() ? node.Scalar() : "";
}

Requirement place_of(const Yaml& node, std::string group = {}) {
    return {.group = std::move(group), .line = static_cast<std::uint64_t>(node.Mark().line) + 1};
}

std::vector<Yaml> items_of(const Yaml& node) {
    return node.IsSequence() ? std::vector<Yaml>(node.begin(), node.end()) : std::vector<Yaml>{};
}

std::vector<std::pair<std::string, Yaml>> entries_of(const Yaml& node) {
    std::vector<std::pair<std::string, Yaml>> entries;
    if (!node.IsMap()) return entries;
    for (const auto& entry : node) entries.emplace_back(text_of(entry.first), entry.second);
    return entries;
}

void add_environment(Declared& declared, const Yaml& dependencies) {
    for (const auto& item : items_of(dependencies)) {
        declared.add_conda(text_of(item), place_of(item));
        for (const auto& line : items_of(at(item, "pip"))) declared.add_pip(text_of(line), place_of(line));
    }
}

void add_pixi_lock(Declared& declared, const Yaml& environments) {
    for (const auto& [name, environment] : entries_of(environments)) {
        for (const auto& item : items_of(at(at(environment, "packages"), "linux-64"))) {
            declared.add_conda(text_of(at(item, "conda")), place_of(item, name));
            declared.add_pip(text_of(at(item, "pypi")), place_of(item, name));
        }
    }
}

void add_conda_lock(Declared& declared, const Yaml& packages) {
    for (const auto& package : items_of(packages)) {
        if (text_of(at(package, "platform")) != "linux-64") continue;
        const auto add = text_of(at(package, "manager")) == "pip" ? &Declared::add_pip : &Declared::add_conda;
        (declared.*add)(text_of(at(package, "url")), place_of(package));
    }
}

void add_pipfile_lock(Declared& declared, const Yaml& lock) {
    for (const auto& [name, package] : entries_of(at(lock, "default"))) {
        auto where = place_of(package);
        where.marker = text_of(at(package, "markers"));
        declared.add_pip(name + text_of(at(package, "version")) + " " + text_of(at(package, "file")), where);
    }
    for (const auto& source : items_of(at(at(lock, "_meta"), "sources")))
        declared.indexes.push_back({text_of(at(source, "url")), place_of(source).line});
}

void add_packages(Declared& declared, const Yaml& file) {
    add_environment(declared, at(file, "dependencies"));
    add_pixi_lock(declared, at(file, "environments"));
    add_conda_lock(declared, at(file, "package"));
    add_pipfile_lock(declared, file);
}

// A service that is built has a Dockerfile, and its `image` only names the result.
void add_services(Declared& declared, const Yaml& file) {
    for (const auto& [name, service] : entries_of(at(file, "services"))) {
        const auto image = at(service, "image");
        if (at(service, "build").IsNull()) add_image(declared, text_of(image), place_of(image, name));
    }
}

// An alias stands for all of its anchor, so a small file can stand for a vast one, or an endless one.
bool expands_within(const Yaml& file, std::size_t limit) {
    constexpr std::size_t kNodeSize = 8;
    std::size_t size = 0;
    std::vector<Yaml> ahead;
    const auto meet = [&](const Yaml& node) {
        size += kNodeSize + (node.IsScalar() ? node.Scalar().size() : 0);
        if (node.IsMap() || node.IsSequence()) ahead.push_back(node);
    };
    for (meet(file); !ahead.empty() && size <= limit;) {
        const Yaml node = ahead.back();
        ahead.pop_back();
        for (const auto& child : node) {
            if (node.IsMap()) meet(child.first);
            meet(node.IsMap() ? child.second : static_cast<const Yaml&>(child));
        }
    }
    return size <= limit;
}

Result<Declared> read_yaml(std::string_view text, void (*add)(Declared&, const Yaml&)) {
    try {
        const Yaml file = YAML::Load(std::string(text));
        if (!expands_within(file, (std::size_t{1} << 20) + 10 * text.size()))
            return Error{"its aliases make it more than 1 MiB and ten times larger than it is written"};
        Declared declared;
        add(declared, file);
        return declared;
    } catch (const YAML::Exception& error) {
        return Error{fmt::format("line {}: {}", error.mark.line + 1, error.msg)};
    }
}

}  // namespace

Result<Declared> read_yaml_packages(std::string_view text) {
    return read_yaml(text, add_packages);
}

Result<Declared> read_compose(std::string_view text) {
    return read_yaml(text, add_services);
}

}  // namespace cuwhy::inspect
