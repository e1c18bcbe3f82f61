// dll_search FLAGS DLL [FOLDER_TO_ADD...] prints the DLLs that cuwhy expects to be loaded, and then those
// that LoadLibraryExW loads; `fails` for none.
#include <iostream>
#include <set>

#include "host/terminal.hpp"
#include "host/windows/process.hpp"
#include "inspect/dlls/process.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace {

using namespace cuwhy;

void print_test_dlls(bool is_loaded, const std::vector<std::string>& paths) {
    std::set<std::string> own;
    for (const auto& path : paths) {
        if (lower(base_name(path)).starts_with("test")) own.insert(lower(normal_path(path)));
    }
    std::cout << (is_loaded ? join({own.begin(), own.end()}, "|") : "fails") << '\n';
}

}  // namespace

int main(int argc, char** argv) {
    const auto arguments = host::start_process(argc, argv);
    const auto flags = std::stoul(arguments.at(0), nullptr, 0);
    inspect::Survey survey(host::real());
    inspect::DllFiles files(survey, {});
    inspect::DllProcess process(files, parent_path(host::own_executable()));
    process.current_folder = host::real().current_folder();
    process.added_folders.assign(arguments.begin() + 2, arguments.end());
    const auto search = flags == 0   ? inspect::DllSearch::usual
                        : flags == 8 ? inspect::DllSearch::altered
                                     : inspect::DllSearch::safe;
    const bool is_expected = process.try_load(arguments.at(1), search);
    std::vector<std::string> expected;
    for (const auto& one : process.loaded()) expected.push_back(one.path);
    print_test_dlls(is_expected, expected);

    for (const auto& folder : process.added_folders) AddDllDirectory(host::widen(folder).c_str());
    const bool is_loaded = LoadLibraryExW(host::widen(arguments[1]).c_str(), nullptr, flags) != nullptr;
    print_test_dlls(is_loaded, host::modules_of(static_cast<int>(GetCurrentProcessId())));
}
