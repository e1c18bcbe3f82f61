#include "inspect/inventory.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "inspect/json_fields.hpp"
#include "inspect/python/packages.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// A login, or anaconda.org's token.
std::string without_login(std::string_view address) {
    static const Pattern login(R"((://)[^/]*@|(/)t/[^/]+/|\?.*)");
    return login.replace_all(address, R"(\1\2)");
}

// The module of the package's own name, or else those that it has at the top.
std::vector<std::string> modules_in(std::string_view record, const std::string& package) {
    static const Pattern top(R"((?m)^([A-Za-z]\w*)(?:/__init__\.py|\.py|(?:\.[\w-]+)?\.so),)");
    std::set<std::string> modules;
    for (const auto& match : top.search_all(record)) {
        if (package_name(match[1]) == package) return {std::string(match[1])};
        if (!match[1].starts_with("test") && match[1] != "setup") modules.emplace(match[1]);
    }
    return {modules.begin(), modules.end()};
}

bool says_editable(const nlohmann::json& direct_url) {
    return member_at(member_at(direct_url, "dir_info"), "editable") == true;
}

// PEP 610.
std::string origin_in(const std::string& direct_url) {
    const auto record = nlohmann::json::parse(direct_url, nullptr, false);
    const auto address = without_login(text_at(record, "url"));
    if (address.empty()) return {};
    return (says_editable(record) ? "an editable install of " : "installed from ") + address;
}

PythonPackage described(const host::Host& host, const Package& package) {
    static const Pattern requirement(R"((?m)^Requires-Dist: *([\w.-]+))");
    const auto beside = [&](const char* name) {
        return host.read(join_path(parent_path(package.metadata), name)).value_or("");
    };
    PythonPackage found{.name = package.name,
                        .version = package.version,
                        .modules = modules_in(beside("RECORD"), package.name),
                        .origin = origin_in(beside("direct_url.json")),
                        .built_for_machine = contains(beside("WHEEL"), "-linux_")};
    const auto metadata = host.read(package.metadata).value_or("");
    for (const auto& match : requirement.search_all(metadata)) found.needs.push_back(package_name(match[1]));
    return found;
}

using ByRecord = std::map<std::string, PythonPackage, std::less<>>;  // by the name of its dist-info folder

Result<CondaPackage> read_conda_record(const host::Host& host, const std::string& path, ByRecord& python) {
    const auto text = host.read(path);
    if (!text) return text.error();
    const auto record = nlohmann::json::parse(*text, nullptr, false);
    static const Pattern platform(R"(/(?:noarch|linux-\w+)/?$)");
    CondaPackage package{text_at(record, "name"),
                         text_at(record, "version"),
                         {},
                         platform.replace_all(without_login(text_at(record, "channel")), "")};
    if (package.name.empty()) return Error{path + ": not a record of a conda package"};
    for (const auto& need : texts_at(record, "depends"))
        package.needs.push_back(need.substr(0, need.find_first_of(" <>=[")));
    static const Pattern info(R"(site-packages/(([^/-]+)[^/]*\.(?:dist|egg)-info)(?:/|$))");
    for (const auto& file : texts_at(record, "files")) {
        const auto match = contains(file, "-info") ? info.search(file) : std::nullopt;
        if (!match) continue;
        const auto name = package_name((*match)[2]);
        if (std::ranges::count(package.provides, name, &PythonPackage::name) > 0) continue;
        // Where pip has replaced it, the record stays but the folder is gone.
        const auto own = python.extract(std::string((*match)[1]));
        package.provides.push_back(own ? own.mapped() : PythonPackage{name});
    }
    return package;
}

std::uint64_t size_below(const host::Host& host, const std::string& folder) {
    std::uint64_t size = 0;
    for (const auto& entry : host.list(folder).value_or({})) {
        const auto path = join_path(folder, entry.name);
        if (entry.kind == host::Kind::file) size += host.stat(path).value_or({}).size;
        // A base environment holds the others, and their downloads.
        const bool is_others = (entry.name == "envs" || entry.name == "pkgs") && is_environment(host, folder);
        if (entry.kind == host::Kind::folder && !is_others) size += size_below(host, path);
    }
    return size;
}

}  // namespace

bool is_editable(const std::string& direct_url) {
    return says_editable(nlohmann::json::parse(direct_url, nullptr, false));
}

std::vector<PythonPackage> Inventory::all_python() const {
    auto all = python;
    for (const auto& package : conda) {
        std::ranges::copy_if(package.provides, std::back_inserter(all),
                             [](const PythonPackage& one) { return !one.version.empty(); });
    }
    return all;
}

Result<Inventory> take_inventory(const host::Host& host, const Environment& environment) {
    Survey survey(host);
    const bool is_enclosed = is_environment(host, environment.prefix);
    // What lies outside an environment, or on PYTHONPATH, is as visible from the new one.
    Environment own = environment;
    std::erase_if(own.sites, [&](const std::string& site) {
        const bool is_own =
            site.ends_with("-packages") && (!is_enclosed || is_within(site, environment.prefix));
        return !is_own && std::ranges::count(environment.projects, site) == 0;
    });
    ByRecord python;
    for (const auto& package : installed_packages(survey, own)) {
        if (package.metadata.empty()) continue;
        const auto record = parent_path(package.metadata);
        const auto site = parent_path(record);
        auto found = described(host, package);
        if (!site.ends_with("-packages")) found.origin = "an editable install of " + site;
        if (!is_enclosed && site.starts_with("/usr/lib")) found.origin = "a package of the operating system";
        python.emplace(base_name(record), std::move(found));
    }
    Inventory inventory;
    const auto records = environment.prefix + "/conda-meta";
    for (const auto& entry : survey.list(records)) {
        if (!entry.name.ends_with(".json")) continue;
        auto package = read_conda_record(host, join_path(records, entry.name), python);
        if (!package) return package.error();
        inventory.conda.push_back(std::move(*package));
    }
    if (!survey.snapshot.warnings.empty()) return Error{survey.snapshot.warnings.front()};
    for (auto& [record, package] : python) inventory.python.push_back(std::move(package));
    return inventory;
}

std::uint64_t size_of(const host::Host& host, const Environment& environment) {
    if (is_environment(host, environment.prefix)) return size_below(host, environment.prefix);
    std::uint64_t size = 0;
    for (const auto& site : environment.sites)
        size += site.ends_with("-packages") ? size_below(host, site) : 0;
    return size;
}

}  // namespace cuwhy::inspect
