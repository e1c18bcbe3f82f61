#pragma once

#include "inspect/dlls/files.hpp"

namespace cuwhy::inspect {

// By the flags of LoadLibraryExW. The order of each is that of Microsoft's "Dynamic-link library search
// order".
enum class DllSearch {
    usual,    // 0: the program's folder, Windows's own, the current folder, PATH
    altered,  // 0x8: the same, with the DLL's folder in place of the program's
    safe,     // 0x1100: the DLL's folder, the program's, those that were added, System32; never PATH
};

struct LoadedDll {
    std::string name;      // in lower case
    std::string path;      // empty if it is only taken to be there
    std::string found_by;  // the step of the search
    SharedDll dll;         // null for those that are taken on trust, as Windows's own are
    std::string needed_by;
};

struct DllProblem {
    enum class Kind { missing, damaged, symbol, outdated };  // Windows's errors 126, 193, 127 and 1114

    Kind kind = Kind::missing;
    std::string user;     // the path of the file that wanted it
    std::string name;     // of the DLL
    std::string library;  // the path of the copy that was found
    std::string detail;   // the symbol, the damage, or the version
    DllSearch search = DllSearch::usual;
};
using DllProblems = std::vector<DllProblem>;

// The DLLs of a 64-bit process that never runs. Unlike Windows it carries on past a problem, so that all are
// seen; to try something out, work on a copy.
class DllProcess {
public:
    DllProcess(DllFiles& files, std::string program_folder);

    // By its path, or by a name to search for. `user` is the path of the file that asks.
    DllProblems load(const std::string& name, DllSearch search, const std::string& user = {});
    // The same, but a failure leaves the process as it was, as it would in life.
    bool try_load(const std::string& name, DllSearch search);
    // For a DLL that is known to be there, in a folder that cannot be read.
    void take_as_loaded(std::string_view name);

    // The first of that name; null if there is none.
    const LoadedDll* find(std::string_view name) const;
    const std::vector<LoadedDll>& loaded() const { return loaded_; }
    DllFiles& files() const { return *files_; }

    std::vector<std::string> added_folders;  // by AddDllDirectory
    std::vector<std::string> path;
    std::string current_folder;  // empty if it is not known
    std::string dll_directory;   // by SetDllDirectory, which takes the current folder's place

private:
    struct Folder {
        std::string path;
        const char* step;
    };
    struct Request {
        std::vector<Folder> folders;
        DllProblems problems;
    };

    std::vector<Folder> folders_for(DllSearch search, const std::string& own_folder) const;
    // These return the DLL's index, or -1 if there is nothing to bind to.
    int search_for(const std::string& name, const std::string& user, Request& request);
    int adopt(LoadedDll found, Request& request);

    DllFiles* files_;
    std::string program_folder_;
    std::vector<LoadedDll> loaded_;
};

}  // namespace cuwhy::inspect
