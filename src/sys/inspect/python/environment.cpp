#include "inspect/python/environment.hpp"

#include <algorithm>

#include "inspect/defines.hpp"
#include "inspect/python/windows_layout.hpp"
#include "model/version.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

std::string python_in(const host::Host& host, const std::string& prefix) {
    for (const auto* name : {"/bin/python", "/bin/python3"}) {
        if (host.exists(prefix + name)) return prefix + name;
    }
    return {};
}

// "python3.11", or "python3.13t".
std::string library_name(const host::Host& host, const Environment& found) {
    std::string program(base_name(host.real_path(found.executable).value_or("")));
    if (program.starts_with("python") && contains(program, ".") &&
        host.exists(found.prefix + "/lib/" + program))
        return program;
    std::string newest;
    for (const auto& entry : host.list(found.prefix + "/lib").value_or({})) {
        if (entry.kind != host::Kind::folder || !entry.name.starts_with("python")) continue;
        if (newest.empty() || Version::parse(entry.name.substr(6)) > Version::parse(newest.substr(6)))
            newest = entry.name;
    }
    return newest;
}

void add_project(const host::Host& host, Environment& found, const std::string& folder) {
    if (host.is(folder, host::Kind::folder)) found.projects.push_back(normal_path(folder));
}

bool add_import_folder(const host::Host& host, Environment& found, const std::string& folder) {
    const auto real = host.real_path(folder);
    const auto same = [&](const std::string& known) { return host.real_path(known).value_or("") == *real; };
    if (!real || !host.is(folder, host::Kind::folder) ||
        std::any_of(found.sites.begin(), found.sites.end(), same))
        return false;
    found.sites.push_back(normal_path(join_path(host.current_folder(), folder)));
    return true;
}

// With the folders that its .pth files and editable installs add.
void add_site(Survey& survey, Environment& found, const std::string& site) {
    if (!add_import_folder(survey.host, found, site)) return;
    for (const auto& entry : survey.list(site)) {
        const bool finder = entry.name.starts_with("__editable__") && entry.name.ends_with("_finder.py");
        if (!finder && !entry.name.ends_with(".pth")) continue;
        const auto text = survey.read(join_path(site, entry.name)).value_or("");
        for (const auto line : words(text, "\r\n")) {
            if (finder && line.starts_with("MAPPING")) {
                for (const auto quoted : words(line, "'\"")) {
                    if (is_absolute(quoted)) add_project(survey.host, found, std::string(quoted));
                }
            }
            if (finder || line.starts_with('#') || line.starts_with("import")) continue;
            const auto folder = join_path(site, trim(line));
            if (add_import_folder(survey.host, found, folder)) add_project(survey.host, found, folder);
        }
    }
}

void add_sites_of(Survey& survey, Environment& found, const std::string& prefix, const std::string& library) {
    // Debian's and Fedora's system Pythons look under /usr/local first.
    for (const auto& base : {prefix == "/usr" ? "/usr/local" : prefix, prefix}) {
        for (const auto* lib : {"/lib/", "/lib64/"}) {
            for (const auto* leaf : {"/site-packages", "/dist-packages"})
                add_site(survey, found, base + lib + library + leaf);
        }
    }
    add_site(survey, found, prefix + "/lib/python3/dist-packages");
}

std::string installer_at(const host::Host& host, const std::string& prefix) {
    if (!venv_setting(host.read(prefix + "/pyvenv.cfg").value_or(""), "uv").empty()) return "uv";
    return host.exists(prefix + "/conda-meta") ? "conda" : "pip";
}

Environment windows_environment_at(Survey& survey, const std::string& prefix) {
    const auto layout = windows_layout(survey, prefix);
    Environment found{prefix, windows_python_in(survey.host, prefix), layout.version,
                      installer_at(survey.host, prefix)};
    found.home = layout.home;
    for (const auto& folder : layout.import_folders) add_import_folder(survey.host, found, folder);
    for (const auto& site : layout.sites) add_site(survey, found, normal_path(site));
    return found;
}

Environment environment_at(Survey& survey, const std::string& prefix, std::string executable) {
    const auto& host = survey.host;
    Environment found{prefix, std::move(executable)};
    const auto settings = survey.read(prefix + "/pyvenv.cfg");
    const auto setting = [&](const char* name) { return settings ? venv_setting(*settings, name) : ""; };
    const auto library = library_name(host, found);
    for (const auto& text : {setting("version"), setting("version_info"),
                             library.substr(std::min<std::size_t>(6, library.size()))}) {
        if (const auto version = Version::parse(text); version && found.version.empty())
            found.version = version->first(3).str();
    }
    found.installer = installer_at(host, prefix);

    const auto python_path = host.variable("PYTHONPATH").value_or("");
    for (const auto folder : words(python_path, ":")) add_import_folder(host, found, std::string(folder));
    const bool isolated = settings && lower(setting("include-system-site-packages")) != "true";
    if (settings) add_sites_of(survey, found, prefix, library);
    if (isolated) return found;
    if (host.variable("PYTHONNOUSERSITE").value_or("").empty()) {
        const auto base =
            host.variable("PYTHONUSERBASE").value_or(host.variable("HOME").value_or("") + "/.local");
        add_site(survey, found, base + "/lib/" + library + "/site-packages");
    }
    add_sites_of(survey, found, settings ? parent_path(setting("home")) : prefix, library);
    return found;
}

// The nearest file of that name in the current folder or above; empty if there is none.
std::string nearest_file(const host::Host& host, std::string_view name) {
    for (auto folder = host.current_folder();; folder = parent_path(folder)) {
        if (host.exists(join_path(folder, name))) return join_path(folder, name);
        if (folder == parent_path(folder)) return {};
    }
}

// A shim is a script that picks a version; empty if it would pick the system's.
std::string pyenv_choice(const host::Host& host, const std::string& root) {
    auto choice = host.variable("PYENV_VERSION").value_or("");
    if (choice.empty())
        choice = host.read(nearest_file(host, ".python-version"))
                     .value_or(host.read(root + "/version").value_or(""));
    const auto names = words(choice, ": \r\n");
    if (names.empty()) return {};
    const std::string name(names[0]);
    if (host.exists(root + "/versions/" + name)) return root + "/versions/" + name;
    std::string newest;
    for (const auto& entry : host.list(root + "/versions").value_or({})) {
        if (entry.name.starts_with(name + ".") && Version::parse(entry.name) > Version::parse(newest))
            newest = entry.name;
    }
    return newest.empty() ? newest : root + "/versions/" + newest;
}

std::vector<std::string> likely_prefixes(const host::Host& host, bool image) {
    if (image) return {"/opt/venv", "/venv", "/.venv", "/app/.venv", "/opt/conda", "/usr/local", "/usr"};
    std::vector<std::string> prefixes{host.variable("VIRTUAL_ENV").value_or("")};
    if (kOnWindows) prefixes.push_back(application_python_here(host));
    // `uv run` uses the project's environment without its being activated.
    if (const auto lock = nearest_file(host, "uv.lock"); !lock.empty()) {
        prefixes.push_back(
            join_path(parent_path(lock), host.variable("UV_PROJECT_ENVIRONMENT").value_or(".venv")));
    }
    prefixes.push_back(host.variable("CONDA_PREFIX").value_or(""));
    if (kOnWindows) prefixes.push_back(installed_windows_python(host));
    const auto search_path = kOnWindows ? "" : host.variable("PATH").value_or("");
    for (const auto folder : words(search_path, ":")) {
        if (base_name(folder) == "shims") prefixes.push_back(pyenv_choice(host, parent_path(folder)));
        if (base_name(folder) != "bin") continue;
        // Outside a virtual environment, Python follows links to find its home.
        const auto prefix = parent_path(folder);
        const auto real = host.real_path(python_in(host, prefix));
        if (real)
            prefixes.push_back(host.exists(prefix + "/pyvenv.cfg") ? prefix
                                                                   : parent_path(parent_path(*real)));
    }
    return prefixes;
}

}  // namespace

std::string Environment::module(const host::Host& host, std::string_view name) const {
    for (const auto* marker : {"/__init__.py", "/version.py"}) {
        for (const auto& site : sites) {
            if (host.exists(join_path(site, name) + marker)) return join_path(site, name);
        }
    }
    const auto project = std::find_if(projects.begin(), projects.end(),
                                      [&](const auto& folder) { return base_name(folder) == name; });
    return project == projects.end() ? std::string() : *project;
}

bool is_environment(const host::Host& host, const std::string& folder) {
    return host.exists(folder + "/pyvenv.cfg") || host.exists(folder + "/conda-meta") ||
           !windows_environment_of(host, folder).empty();
}

bool holds_packages(const host::Host& host, const std::string& folder) {
    const auto entries = host.list(folder).value_or({});
    const auto installed =
        std::ranges::count_if(entries, [](const auto& entry) { return entry.name.ends_with(".dist-info"); });
    // One alone may be an unpacked wheel.
    return installed >=
           (normal_path(join_path(host.current_folder(), folder)).ends_with("-packages") ? 1 : 2);
}

Result<Environment> named_environment(Survey& survey, const std::string& folder) {
    const auto& host = survey.host;
    if (const auto windows = windows_environment_of(host, folder); !windows.empty())
        return windows_environment_at(survey, windows);
    auto prefix = normal_path(join_path(host.current_folder(), folder));
    if (host.is(prefix, host::Kind::file) && base_name(prefix).starts_with("python"))
        prefix = parent_path(parent_path(prefix));
    if (const auto above = parent_path(parent_path(parent_path(prefix)));
        prefix.ends_with("/site-packages") && is_environment(host, above))
        prefix = above;
    const auto entries = host.list(prefix);
    if (!entries) return Error{"--env: " + entries.error().message};
    auto found = environment_at(survey, prefix, python_in(host, prefix));
    // A bare folder of packages, as `pip install --target` makes.
    if (std::any_of(entries->begin(), entries->end(),
                    [](const auto& entry) { return entry.name.ends_with(".dist-info"); })) {
        found.sites = {prefix};
    }
    const bool has_site = std::any_of(found.sites.begin(), found.sites.end(),
                                      [&](const auto& site) { return is_within(site, prefix); });
    if (has_site || is_environment(host, prefix) || !found.executable.empty()) return found;
    return Error{"--env: " + folder +
                 " is not a Python environment: it has no pyvenv.cfg, conda-meta or site-packages"};
}

Environment active_environment(Survey& survey, bool image) {
    for (const auto& prefix : likely_prefixes(survey.host, image)) {
        if (prefix.empty()) continue;
        if (!windows_python_in(survey.host, prefix).empty())
            return windows_environment_at(survey, normal_path(prefix));
        auto python = python_in(survey.host, prefix);
        if (!python.empty() || survey.host.exists(prefix + "/pyvenv.cfg"))
            return environment_at(survey, prefix, std::move(python));
    }
    return {};
}

}  // namespace cuwhy::inspect
