#include "host/user_folders.hpp"

#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

std::string folder_below(const Host& host, std::string_view variable, std::string_view below) {
    const auto folder = host.variable(variable).value_or("");
    return is_absolute(folder) ? normal_path(join_path(folder, below)) : "";
}

std::string chosen_or_usual(const Host& host, std::string_view variable, const std::string& in_home,
                            const std::string& on_windows) {
    if (auto chosen = folder_below(host, variable, "cuwhy"); !chosen.empty()) return chosen;
    return kOnWindows ? folder_below(host, "LOCALAPPDATA", on_windows) : folder_below(host, "HOME", in_home);
}

}  // namespace

std::string home_folder(const Host& host) {
    return folder_below(host, kOnWindows ? "USERPROFILE" : "HOME", ".");
}

std::string cache_folder(const Host& host) {
    return chosen_or_usual(host, "XDG_CACHE_HOME", ".cache/cuwhy", "cuwhy/cache");
}

std::string state_folder(const Host& host) {
    return chosen_or_usual(host, "XDG_STATE_HOME", ".local/state/cuwhy", "cuwhy");
}

std::vector<std::string> settings_folders(const Host& host) {
    std::vector<std::string> folders{chosen_or_usual(host, "XDG_CONFIG_HOME", ".config/cuwhy", "cuwhy")};
    // On Windows any user may make the machine's folder, and so choose everyone's package index.
    const auto listed = host.variable("XDG_CONFIG_DIRS").value_or("");
    const auto shared = kOnWindows ? listed : (listed.empty() ? "/etc/xdg" : listed) + ":/etc";
    for (const auto folder : words(shared, kPathListSeparator)) folders.push_back(join_path(folder, "cuwhy"));
    std::erase_if(folders, [](const std::string& folder) { return !is_absolute(folder); });
    return folders;
}

}  // namespace cuwhy::host
