#include "inspect/dlls/process.hpp"

#include <algorithm>

#include "inspect/dlls/names.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

using DllFault = DllProblem::Kind;

constexpr std::size_t kMostDlls = 1000;

// From Visual C++ 14.40 a mutex is made without a call to the runtime, and a runtime before 14.38 crashes on
// locking it: github.com/microsoft/STL/issues/4730.
bool is_too_old_for_mutexes(const Dll& runtime, const Dll& user, const formats::DllImport& import) {
    const Version first{14, 38};
    const auto uses = [&](std::string_view symbol) { return std::ranges::count(import.symbols, symbol) > 0; };
    return lower(import.library) == "msvcp140.dll" && user.pe.linker >= Version{14, 40} &&
           uses("_Mtx_lock") && !uses("_Mtx_init_in_situ") &&
           Version::parse(runtime.version()).value_or(first) < first;
}

std::optional<DllProblem> binding_problem(const LoadedDll& user, const formats::DllImport& import,
                                          const LoadedDll& provider) {
    if (!provider.dll) return std::nullopt;
    const std::string name(import.library);
    for (const auto symbol : import.symbols) {
        if (!provider.dll->offers(symbol))
            return DllProblem{DllFault::symbol, user.path, name, provider.path, std::string(symbol)};
    }
    if (!is_too_old_for_mutexes(*provider.dll, *user.dll, import)) return std::nullopt;
    return DllProblem{DllFault::outdated, user.path, name, provider.path, provider.dll->version()};
}

}  // namespace

DllProcess::DllProcess(DllFiles& files, std::string program_folder)
    : path(files.survey.host.search_path()), files_(&files), program_folder_(std::move(program_folder)) {}

std::vector<DllProcess::Folder> DllProcess::folders_for(DllSearch search,
                                                        const std::string& own_folder) const {
    std::vector<Folder> folders;
    const auto add = [&](const std::string& folder, const char* step) {
        if (!folder.empty()) folders.push_back({folder, step});
    };
    if (search != DllSearch::usual) add(own_folder, "the DLL's folder");
    if (search != DllSearch::altered || own_folder.empty()) add(program_folder_, "the program's folder");
    add(dll_directory, "SetDllDirectory");
    if (search == DllSearch::safe) {
        // Microsoft leaves their order open; under Wine the latest comes first.
        std::for_each(added_folders.rbegin(), added_folders.rend(),
                      [&](auto& one) { add(one, "AddDllDirectory"); });
        add(files_->system, "System32");
        return folders;
    }
    add(files_->system, "System32");
    add(files_->windows + "/System", "Windows's folder");
    add(files_->windows, "Windows's folder");
    if (dll_directory.empty()) add(current_folder, "the current folder");
    for (const auto& folder : path) add(folder, "PATH");
    return folders;
}

const LoadedDll* DllProcess::find(std::string_view name) const {
    const auto found = std::ranges::find(loaded_, lower(name), &LoadedDll::name);
    return found == loaded_.end() ? nullptr : &*found;
}

void DllProcess::take_as_loaded(std::string_view name) {
    loaded_.push_back({lower(name)});
}

int DllProcess::search_for(const std::string& name, const std::string& user, Request& request) {
    if (const auto* known = find(name)) return static_cast<int>(known - loaded_.data());
    if (is_part_of_windows(name)) return -1;
    std::optional<LoadedDll> foreign;
    for (const auto& [folder, step] : request.folders) {
        LoadedDll found{lower(name), files_->find(folder, name), step, nullptr, user};
        if (found.path.empty()) continue;
        if (folder == files_->system && !is_redistributed(name)) {
            loaded_.push_back(std::move(found));
            return -1;
        }
        // One for another processor is passed over, and matters only if there is no other.
        found.dll = files_->open(found.path).value_or({});
        if (!found.dll || found.dll->pe.cpu == "x86_64") return adopt(std::move(found), request);
        if (!foreign) foreign = std::move(found);
    }
    if (foreign) return adopt(std::move(*foreign), request);
    request.problems.push_back({DllFault::missing, user, name});
    return -1;
}

int DllProcess::adopt(LoadedDll found, Request& request) {
    const auto opened = files_->open(found.path);
    if (!opened && opened.error().code != 0) {
        files_->survey.warn(opened.error().message);
        return -1;
    }
    if (!opened || (*opened)->pe.cpu != "x86_64") {
        request.problems.push_back(
            {DllFault::damaged, found.needed_by, std::string(base_name(found.path)), found.path,
             opened ? "it is built for " + (*opened)->pe.cpu : opened.error().message});
        return -1;
    }
    if (loaded_.size() >= kMostDlls) {
        files_->survey.warn("more than " + std::to_string(kMostDlls) +
                            " DLLs would be loaded; the rest are not judged");
        return -1;
    }
    found.dll = *opened;
    const int index = static_cast<int>(loaded_.size());
    loaded_.push_back(found);
    for (const auto& import : found.dll->imports) {
        const int provider =
            import.is_delayed ? -1 : search_for(std::string(import.library), found.path, request);
        if (provider < 0) continue;
        if (auto problem = binding_problem(found, import, loaded_[provider]))
            request.problems.push_back(std::move(*problem));
    }
    return index;
}

DllProblems DllProcess::load(const std::string& name, DllSearch search, const std::string& user) {
    const bool has_folder = name != base_name(name);
    Request request{folders_for(search, has_folder ? parent_path(name) : "")};
    if (!has_folder) {
        search_for(name, user, request);
    } else if (!files_->survey.host.exists(name)) {
        request.problems.push_back({DllFault::missing, user, std::string(base_name(name))});
    } else if (std::ranges::count(loaded_, name, &LoadedDll::path) == 0) {
        adopt({lower(base_name(name)), name, "path", nullptr, user}, request);
    }
    for (auto& problem : request.problems) problem.search = search;
    return request.problems;
}

bool DllProcess::try_load(const std::string& name, DllSearch search) {
    const auto before = loaded_.size();
    if (load(name, search).empty()) return true;
    loaded_.resize(before);
    return false;
}

}  // namespace cuwhy::inspect
