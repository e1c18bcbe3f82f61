#include <algorithm>
#include <cerrno>

#include "host/windows/files.hpp"
#include "host/windows/process.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

constexpr DWORD kFoldersToo = FILE_FLAG_BACKUP_SEMANTICS;

std::uint64_t joined(DWORD high, DWORD low) {
    return std::uint64_t{high} << 32 | low;
}

std::int64_t seconds_since_1970(FILETIME time) {
    constexpr std::int64_t kFrom1601 = 11'644'473'600;
    return static_cast<std::int64_t>(joined(time.dwHighDateTime, time.dwLowDateTime) / 10'000'000) -
           kFrom1601;
}

// OneDrive's files are reparse points too, but no links.
Kind kind_of(const WIN32_FIND_DATAW& entry) {
    if ((entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
        IsReparseTagNameSurrogate(entry.dwReserved0))
        return Kind::link;
    return (entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? Kind::folder : Kind::file;
}

// The Store's python.exe is an alias that only CreateProcess can follow.
Handle open_to_look(const std::string& path) {
    auto file = open_file(path, 0, OPEN_EXISTING, kFoldersToo);
    if (file || GetLastError() != ERROR_CANT_ACCESS_FILE) return file;
    return open_file(path, 0, OPEN_EXISTING, kFoldersToo | FILE_FLAG_OPEN_REPARSE_POINT);
}

class RealHost final : public Host {
public:
    Result<FileInfo> stat(const std::string& path) const override {
        const auto file = open_to_look(path);
        if (!file) return windows_error(path);
        BY_HANDLE_FILE_INFORMATION info{};
        if (GetFileType(file.get()) != FILE_TYPE_DISK) return FileInfo{};
        if (GetFileInformationByHandle(file.get(), &info) == 0) return windows_error(path);
        const bool folder = (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
        const bool read_only = !folder && (info.dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0;
        return FileInfo{.kind = folder ? Kind::folder : Kind::file,
                        .size = joined(info.nFileSizeHigh, info.nFileSizeLow),
                        .mode = read_only ? 0555U : 0755U,
                        .device = info.dwVolumeSerialNumber,
                        .inode = joined(info.nFileIndexHigh, info.nFileIndexLow),
                        .modified = seconds_since_1970(info.ftLastWriteTime)};
    }

    Result<std::vector<Entry>> list(const std::string& folder) const override {
        const auto info = stat(folder);
        if (!info) return info.error();
        if (info->kind != Kind::folder) return system_error(folder, ENOTDIR);
        auto pattern = long_path(folder);
        pattern += pattern.ends_with(L'\\') ? L"*" : L"\\*";
        WIN32_FIND_DATAW entry{};
        const HANDLE search = FindFirstFileExW(pattern.c_str(), FindExInfoBasic, &entry,
                                               FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
        std::vector<Entry> entries;
        for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &entry) != 0) {
            if (auto name = narrow(entry.cFileName); name != "." && name != "..")
                entries.push_back({std::move(name), kind_of(entry)});
        }
        const DWORD end = GetLastError();
        if (search != INVALID_HANDLE_VALUE) FindClose(search);
        if (end != ERROR_NO_MORE_FILES && end != ERROR_FILE_NOT_FOUND) return windows_error(folder, end);
        std::ranges::sort(entries, {}, &Entry::name);
        return entries;
    }

    // Where it leads in the end; one that leads nowhere gives itself.
    Result<std::string> read_link(const std::string& path) const override {
        WIN32_FIND_DATAW entry{};
        const HANDLE search = FindFirstFileW(long_path(path).c_str(), &entry);
        if (search == INVALID_HANDLE_VALUE) return system_error(path, exists(path) ? EINVAL : ENOENT);
        FindClose(search);
        if (kind_of(entry) != Kind::link) return system_error(path, EINVAL);
        return real_path(path).value_or(path);
    }

    Result<std::string> real_path(const std::string& path) const override {
        const auto file = open_to_look(path);
        if (!file) return windows_error(path);
        const auto real = filled_by(
            [&](wchar_t* text, DWORD size) { return GetFinalPathNameByHandleW(file.get(), text, size, 0); });
        // Some RAM disks and shared folders cannot tell.
        return plain_path(real.empty() ? long_path(path) : real);
    }

    Result<Done> access(const std::string& path, Access wanted) const override {
        const DWORD right = wanted == Access::write ? FILE_WRITE_DATA : FILE_READ_DATA;
        const auto file = wanted == Access::execute ? open_to_look(path)
                                                    : open_file(path, right, OPEN_EXISTING, kFoldersToo);
        // A file that another program holds is still ours.
        if (file || GetLastError() == ERROR_SHARING_VIOLATION) return Done{};
        return windows_error(path);
    }

    Result<Space> space(const std::string& path) const override {
        ULARGE_INTEGER free{};
        ULARGE_INTEGER total{};
        if (GetDiskFreeSpaceExW(long_path(path + "/").c_str(), &free, &total, nullptr) == 0)
            return windows_error(path);
        return Space{total.QuadPart, free.QuadPart};
    }

    Result<Input> open(const std::string& path) const override {
        auto file = open_file(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_SEQUENTIAL_SCAN);
        if (file) return input_from(std::move(file), path);
        const auto error = windows_error(path);
        return is(path, Kind::folder) ? system_error(path, EISDIR) : error;
    }

    Input standard_input() const override {
        return input_from(copy_of(GetStdHandle(STD_INPUT_HANDLE)), "standard input");
    }

    Result<std::unique_ptr<RandomAccess>> open_random(const std::string& path) const override {
        const auto info = stat(path);
        if (!info) return info.error();
        if (info->kind == Kind::folder) return system_error(path, EISDIR);
        if (info->kind != Kind::file) return Error{path + ": not a regular file", EINVAL};
        auto file = open_file(path, GENERIC_READ);
        if (!file) return windows_error(path);
        return random_access_to(std::move(file), path, info->size);
    }

    const Variables& variables() const override { return variables_; }
    unsigned uid() const override { return 0; }
    std::string host_name() const override { return variable("COMPUTERNAME").value_or(""); }
    std::string cpu() const override { return "x86_64"; }
    std::string current_folder() const override { return plain_path(long_path(".")); }
    Result<Outcome> run(const Child& child) const override { return run_child(child, variables_); }

private:
    Variables variables_ = own_variables();
};

}  // namespace

const Host& real() {
    static const RealHost host;
    return host;
}

std::string own_executable() {
    return plain_path(
        filled_by([](wchar_t* text, DWORD size) { return GetModuleFileNameW(nullptr, text, size); }));
}

}  // namespace cuwhy::host
