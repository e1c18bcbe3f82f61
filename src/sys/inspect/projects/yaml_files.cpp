#include <fmt/core.h>

#include "formats/documents.hpp"
#include "inspect/projects/readers.hpp"

namespace cuwhy::inspect {
namespace {

using formats::Value;

Requirement place_of(Value node, std::string_view group = {}) {
    return {.group = std::string(group), .line = node.line()};
}

// Other programs' files have a map under the same key.
Value list_or_nothing(Value node) {
    return node.is_map() ? node.at(node.size()) : node;
}

void add_environment(Declared& declared, Value dependencies) {
    for (const Value item : list_or_nothing(dependencies)) {
        declared.add_conda(item.text(), place_of(item));
        for (const Value line : list_or_nothing(item["pip"])) declared.add_pip(line.text(), place_of(line));
    }
}

void add_pixi_lock(Declared& declared, Value environments) {
    for (std::size_t at = 0; at < environments.size(); ++at) {
        const auto name = environments.key_at(at).text();
        for (const Value item : environments.at(at)["packages"]["linux-64"]) {
            declared.add_conda(item["conda"].text(), place_of(item, name));
            declared.add_pip(item["pypi"].text(), place_of(item, name));
        }
    }
}

void add_conda_lock(Declared& declared, Value packages) {
    for (const Value package : packages) {
        if (package["platform"].text() != "linux-64") continue;
        const auto add = package["manager"].text() == "pip" ? &Declared::add_pip : &Declared::add_conda;
        (declared.*add)(package["url"].text(), place_of(package));
    }
}

void add_pipfile_lock(Declared& declared, Value lock) {
    const Value packages = lock["default"];
    for (std::size_t at = 0; packages.is_map() && at < packages.size(); ++at) {
        const Value package = packages.at(at);
        auto where = place_of(package);
        where.marker = package["markers"].text();
        declared.add_pip(fmt::format("{}{} {}", packages.key_at(at).text(), package["version"].text(),
                                     package["file"].text()),
                         where);
    }
    for (const Value source : lock["_meta"]["sources"])
        declared.indexes.push_back({std::string(source["url"].text()), source.line()});
}

void add_packages(Declared& declared, Value file) {
    add_environment(declared, file["dependencies"]);
    add_pixi_lock(declared, file["environments"]);
    add_conda_lock(declared, file["package"]);
    add_pipfile_lock(declared, file);
}

// A service that is built has a Dockerfile, and its `image` only names the result.
void add_services(Declared& declared, Value file) {
    const Value services = file["services"];
    for (std::size_t at = 0; services.is_map() && at < services.size(); ++at) {
        const Value image = services.at(at)["image"];
        if (!services.at(at)["build"].exists())
            add_image(declared, image.text(), place_of(image, services.key_at(at).text()));
    }
}

// An alias stands for all of its anchor, so a small file can stand for a vast one.
bool expands_within(Value file, std::size_t limit) {
    constexpr std::size_t kNodeSize = 8;
    std::size_t size = 0;
    for (std::vector<Value> ahead{file}; !ahead.empty() && size <= limit;) {
        const Value node = ahead.back();
        ahead.pop_back();
        for (std::size_t at = 0; at < node.size(); ++at) {
            size += kNodeSize + node.key_at(at).text().size() + node.at(at).text().size();
            if (node.at(at).size() > 0) ahead.push_back(node.at(at));
        }
    }
    return size <= limit;
}

Result<Declared> read_yaml(std::string_view text, void (*add)(Declared&, Value)) {
    const auto tree = formats::read_yaml(text, 1);
    if (!tree) return tree.error();
    const Value file = tree->root().at(0);
    if (!expands_within(file, (std::size_t{1} << 20) + 10 * text.size()))
        return Error{"its aliases make it more than 1 MiB and ten times larger than it is written"};
    Declared declared;
    add(declared, file);
    return declared;
}

}  // namespace

Result<Declared> read_yaml_packages(std::string_view text) {
    return read_yaml(text, add_packages);
}

Result<Declared> read_compose(std::string_view text) {
    return read_yaml(text, add_services);
}

}  // namespace cuwhy::inspect
