#include "inspect/python/windows_layout.hpp"

#include <algorithm>

#include "inspect/defines.hpp"
#include "model/version.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

constexpr std::string_view kStorePackage = "PythonSoftwareFoundation.Python.";

bool holds_a_file_ending(const host::Host& host, const std::string& folder, std::string_view ending) {
    return std::ranges::any_of(host.list(folder).value_or({}),
                               [&](const auto& entry) { return lower(entry.name).ends_with(ending); });
}

// As ComfyUI, Fooocus, the WebUIs and their like are unpacked. A plain project's venv is not the project.
std::string application_python(const host::Host& host, const std::string& folder) {
    std::vector<std::string_view> places{"python_embeded", "python_embedded", "installer_files/env",
                                         "webui/venv", "system/python"};
    if (holds_a_file_ending(host, folder, ".bat"))
        places.insert(places.end(), {"venv", ".venv", "env", "runtime", "python"});
    for (const auto place : places) {
        if (auto prefix = join_path(folder, place); !windows_python_in(host, prefix).empty()) return prefix;
    }
    return {};
}

// The highest-numbered of the folder's entries that start so.
std::string newest_in(const host::Host& host, const std::string& folder, std::string_view start) {
    std::pair<Version, std::string> newest;
    for (const auto& entry : host.list(folder).value_or({})) {
        if (!entry.name.starts_with(start)) continue;
        newest = std::max(newest, {Version::parse(entry.name.substr(start.size())).value_or(Version()),
                                   join_path(folder, entry.name)});
    }
    return newest.second;
}

// From python311.dll beside it, or from the name of the Store's package.
std::string release_at(const host::Host& host, const std::string& home) {
    static const Pattern library(R"(^python(\d)(\d+)\.dll$)", Pattern::Case::any);
    static const Pattern package(R"(Foundation\.Python\.(\d\.\d+)_)");
    for (const auto& entry : host.list(home).value_or({})) {
        if (const auto match = library.search(entry.name))
            return std::string((*match)[1]) + "." + std::string((*match)[2]);
    }
    const auto match = package.search(home);
    return match ? std::string((*match)[1]) : "";
}

std::string user_site(const host::Host& host, const WindowsLayout& layout) {
    const auto release = Version::parse(layout.version).value_or(Version{0, 0}).first(2).str();
    auto base = host.variable("APPDATA").value_or("") + "/Python";
    if (is_from_the_store(layout.home)) {
        base = host.variable("LOCALAPPDATA").value_or("") + "/Packages/" + std::string(kStorePackage) +
               release + layout.home.substr(layout.home.rfind('_')) + "/LocalCache/local-packages";
    }
    return host.variable("PYTHONUSERBASE").value_or(base) + "/Python" + replace_all(release, ".", "") +
           "/site-packages";
}

// An embedded Python looks only where its ._pth file says. Returns whether there is one.
bool follow_path_file(Survey& survey, const std::string& prefix, WindowsLayout& layout) {
    const auto entries = survey.host.list(prefix).value_or({});
    const auto file =
        std::ranges::find_if(entries, [](const auto& entry) { return entry.name.ends_with("._pth"); });
    if (file == entries.end()) return false;
    const auto text = survey.read(join_path(prefix, file->name)).value_or("");
    for (const auto line : words(text, "\r\n")) {
        const auto entry = trim(line.substr(0, line.find('#')));
        if (entry == "import site") {
            layout.sites.push_back(prefix + "/Lib/site-packages");
        } else if (entry.ends_with("site-packages")) {
            layout.import_folders.push_back(join_path(prefix, replace_all(entry, "\\", "/")));
        }
    }
    return true;
}

}  // namespace

std::string windows_python_in(const host::Host& host, const std::string& prefix) {
    const auto program =
        join_path(prefix, host.exists(prefix + "/pyvenv.cfg") ? "Scripts/python.exe" : "python.exe");
    return !prefix.empty() && host.exists(program) ? program : "";
}

std::string windows_environment_of(const host::Host& host, const std::string& path) {
    if (path.empty()) return {};
    auto folder = normal_path(join_path(host.current_folder(), path));
    if (const auto name = lower(base_name(folder)); name.starts_with("python") && name.ends_with(".exe"))
        folder = parent_path(folder);
    if (lower(folder).ends_with("/lib/site-packages")) folder = parent_path(parent_path(folder));
    if (lower(base_name(folder)) == "scripts") folder = parent_path(folder);
    // The Store's aliases lie together, and again in a folder for each package.
    if (base_name(folder) == "WindowsApps") folder = newest_in(host, folder, kStorePackage);
    return windows_python_in(host, folder).empty() ? application_python(host, folder) : folder;
}

std::string windows_python_holding(const host::Host& host, const std::string& file) {
    const auto path = normal_path(file);
    const auto site = lower(path).rfind("/lib/site-packages/");
    // To look at a server's path is to log in there.
    if (site == std::string::npos || !is_absolute(path) || path.starts_with("//")) return {};
    return windows_python_in(host, path.substr(0, site));
}

std::string application_python_here(const host::Host& host) {
    const auto here = host.current_folder();
    const auto own = application_python(host, here);
    return own.empty() ? join_path(parent_path(here), "python_embeded") : own;
}

std::string installed_windows_python(const host::Host& host) {
    for (const auto& folder : host.search_path()) {
        const auto prefix = host.exists(folder + "/python.exe") ? windows_environment_of(host, folder) : "";
        // A folder of launchers, such as uv's or scoop's, is no Python.
        if (!prefix.empty() && (host.exists(prefix + "/pyvenv.cfg") || !release_at(host, prefix).empty()))
            return prefix;
    }
    // Those of python.org's install manager, and of its older installer, which leaves PATH alone.
    const auto local = normal_path(host.variable("LOCALAPPDATA").value_or(""));
    const auto managed = newest_in(host, local + "/Python", "pythoncore-");
    return managed.empty() ? newest_in(host, local + "/Programs/Python", "Python3") : managed;
}

WindowsLayout windows_layout(Survey& survey, const std::string& prefix) {
    const auto& host = survey.host;
    const auto settings = survey.read(prefix + "/pyvenv.cfg");
    const auto setting = [&](std::string_view name) { return settings ? venv_setting(*settings, name) : ""; };
    WindowsLayout layout{.home = settings ? normal_path(setting("home")) : prefix};
    for (const auto& text : {setting("version"), setting("version_info"), release_at(host, layout.home)}) {
        if (const auto version = Version::parse(text); version && layout.version.empty())
            layout.version = version->first(3).str();
    }
    if (!settings && follow_path_file(survey, prefix, layout)) return layout;

    const auto python_path = host.variable("PYTHONPATH").value_or("");
    for (const auto folder : words(kOnWindows ? python_path : std::string_view(), ";"))
        layout.import_folders.emplace_back(folder);
    if (settings) layout.sites.push_back(prefix + "/Lib/site-packages");
    if (settings && lower(setting("include-system-site-packages")) != "true") return layout;
    if (host.variable("PYTHONNOUSERSITE").value_or("").empty())
        layout.sites.push_back(user_site(host, layout));
    layout.sites.push_back(layout.home + "/Lib/site-packages");
    return layout;
}

bool is_embedded_python(const host::Host& host, const std::string& prefix) {
    return holds_a_file_ending(host, prefix, "._pth");
}

bool is_from_the_store(std::string_view home) {
    return base_name(home).starts_with(kStorePackage) && contains(home, "_");
}

}  // namespace cuwhy::inspect
