#include "inspect/dlls/files.hpp"

#include "inspect/dlls/names.hpp"
#include "inspect/loader/binaries.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

std::string windows_folder_near(const host::Host& host, const std::string& path) {
    if (kOnWindows) return normal_path(host.variable("SYSTEMROOT").value_or("C:/Windows"));
    for (auto folder = normal_path(join_path(host.current_folder(), path));; folder = parent_path(folder)) {
        if (host.exists(join_path(folder, "Windows/System32/kernel32.dll")))
            return join_path(folder, "Windows");
        if (folder == parent_path(folder)) return {};
    }
}

}  // namespace

const Result<std::map<std::string_view, std::uint32_t>>& Dll::exports() const {
    if (!exports_) exports_ = formats::exports_of(pe);
    return *exports_;
}

bool Dll::offers(std::string_view symbol) const {
    return !exports() || exports()->contains(symbol);
}

std::string Dll::version() const {
    return exports() ? dll_version(pe, *exports()) : "";
}

DllFiles::DllFiles(Survey& of, const std::string& near)
    : survey(of),
      windows(windows_folder_near(of.host, near)),
      system(windows.empty() ? "" : windows + "/System32") {}

std::string DllFiles::find(const std::string& folder, std::string_view name) {
    const auto [listing, is_new] = listings_.try_emplace(folder);
    for (auto& entry : is_new ? survey.host.list(folder).value_or({}) : std::vector<host::Entry>()) {
        if (entry.kind != host::Kind::folder) listing->second.emplace(lower(entry.name), entry.name);
    }
    const auto found = listing->second.find(lower(name));
    return found == listing->second.end() ? "" : join_path(folder, found->second);
}

Result<SharedDll> DllFiles::open(const std::string& path) {
    if (auto known = open_[path].lock()) return known;
    const auto file = open_region(survey.host, path);
    if (!file) return file.error();
    auto pe = formats::Pe::open(*file);
    if (!pe) return pe.error();
    if (!pe->damage.empty()) return Error{pe->damage};
    const auto dll = std::make_shared<Dll>(std::move(*pe));
    auto imports = formats::imports_of(dll->pe);
    if (!imports) return imports.error();
    dll->imports = std::move(*imports);
    open_[path] = dll;
    return SharedDll(dll);
}

}  // namespace cuwhy::inspect
