#include "host/writing.hpp"

#include <io.h>

#include <cerrno>

#include "host/host.hpp"
#include "host/windows/win32.hpp"
#include "util/path.hpp"

// After windows.h.
#include <aclapi.h>

namespace cuwhy::host {
namespace {

Result<Handle> fill_scratch(const std::string& path, std::string_view bytes, const std::string& scratch) {
    auto file = open_file(scratch, GENERIC_WRITE | WRITE_DAC, CREATE_NEW);
    if (!file) return windows_error(path + ": cannot write in its folder");
    if (const DWORD code = write_all(file.get(), bytes)) return windows_error(path, code);
    if (FlushFileBuffers(file.get()) == 0) return windows_error(path);
    return file;
}

// ReplaceFile would do this, but it takes the old file away before the new one is there.
Result<Done> copy_permissions(const std::string& path, const std::string& scratch, HANDLE to) {
    const auto from = open_file(path, READ_CONTROL);
    PACL permissions = nullptr;
    PSECURITY_DESCRIPTOR whole = nullptr;
    DWORD code = GetSecurityInfo(from.get(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr,
                                 &permissions, nullptr, &whole);
    if (code == ERROR_SUCCESS && permissions != nullptr) {  // FAT has none
        SECURITY_DESCRIPTOR_CONTROL control = 0;
        DWORD revision = 0;
        GetSecurityDescriptorControl(whole, &control, &revision);
        const DWORD inheritance =
            (control & SE_DACL_PROTECTED) != 0 ? PROTECTED_DACL_SECURITY_INFORMATION : 0;
        code = SetSecurityInfo(to, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION | inheritance, nullptr, nullptr,
                               permissions, nullptr);
    }
    LocalFree(whole);
    if (code != ERROR_SUCCESS && code != ERROR_NOT_SUPPORTED)
        return windows_error(path + ": cannot keep its permissions", code);
    SetFileAttributesW(long_path(scratch).c_str(),
                       GetFileAttributesW(long_path(path).c_str()) & ~FILE_ATTRIBUTE_READONLY);
    return Done{};
}

// A virus scanner holds a new file for a moment.
Result<Done> move_file(const std::string& from, const std::string& to, DWORD flags) {
    constexpr int kTries = 20;
    for (int tries = 1;
         MoveFileExW(long_path(from).c_str(), long_path(to).c_str(), flags | MOVEFILE_WRITE_THROUGH) == 0;
         ++tries) {
        const DWORD code = GetLastError();
        if (tries == kTries || (code != ERROR_SHARING_VIOLATION && code != ERROR_ACCESS_DENIED))
            return windows_error(flags != 0 || code == ERROR_ALREADY_EXISTS ? to : from, code);
        Sleep(50);
    }
    return Done{};
}

Result<Done> commit_scratch(Result<Done> prepared, const std::string& scratch, const std::string& path) {
    if (prepared) prepared = move_file(scratch, path, MOVEFILE_REPLACE_EXISTING);
    if (!prepared) DeleteFileW(long_path(scratch).c_str());
    return prepared;
}

Result<Done> prepare_replacement(const std::string& path, std::string_view expected, std::string_view bytes,
                                 const std::string& scratch) {
    if (const auto writable = real().access(path, Access::write); !writable) return writable;
    const auto file = fill_scratch(path, bytes, scratch);
    if (!file) return file.error();
    if (const auto copied = copy_permissions(path, scratch, file->get()); !copied) return copied;
    // Compared last, to leave an editor the least time to get in between.
    if (real().read_link(path) || real().read(path).value_or("") != expected)
        return Error{path + ": it changed while cuwhy was at work, so it is left as it is"};
    return Done{};
}

}  // namespace

Result<Done> replace_contents(const std::string& path, std::string_view expected, std::string_view bytes,
                              const std::string& scratch) {
    return commit_scratch(prepare_replacement(path, expected, bytes, scratch), scratch, path);
}

// The folders of a user's profile pass their privacy on.
Result<Done> write_private(const std::string& path, std::string_view bytes, const std::string& scratch) {
    auto file = fill_scratch(path, bytes, scratch);
    if (!file) return commit_scratch(file.error(), scratch, path);
    file->close();
    return commit_scratch(Done{}, scratch, path);
}

Result<Done> make_private_folders(const std::string& path) {
    if (real().is(path, Kind::folder)) return Done{};
    if (parent_path(path) != path) {
        if (auto parent = make_private_folders(parent_path(path)); !parent) return parent;
    }
    if (CreateDirectoryW(long_path(path).c_str(), nullptr) != 0) return Done{};
    const auto error =
        GetLastError() == ERROR_ALREADY_EXISTS ? system_error(path, ENOTDIR) : windows_error(path);
    return real().is(path, Kind::folder) ? Result<Done>(Done{}) : error;
}

std::string make_temporary_folder() {
    const auto parent =
        plain_path(filled_by([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); }));
    auto path = join_path(parent, "cuwhy-" + unique_token());
    return CreateDirectoryW(long_path(path).c_str(), nullptr) != 0 ? path : "";
}

Result<Done> move_to_new_name(const std::string& from, const std::string& to) {
    return move_file(from, to, 0);
}

Result<Done> remove_file(const std::string& path) {
    if (DeleteFileW(long_path(path).c_str()) != 0) return Done{};
    const auto error = windows_error(path);
    return absent(error) ? Result<Done>(Done{}) : error;
}

void remove_tree(const std::string& path) {
    const bool is_link = real().is(path, Kind::link);
    for (const auto& entry : is_link ? std::vector<Entry>() : real().list(path).value_or({}))
        remove_tree(join_path(path, entry.name));
    const auto name = long_path(path);
    if (DeleteFileW(name.c_str()) != 0 || RemoveDirectoryW(name.c_str()) != 0 || is_link) return;
    SetFileAttributesW(name.c_str(), FILE_ATTRIBUTE_NORMAL);  // it may be read-only
    DeleteFileW(name.c_str());
}

bool empty_file(const std::string& path) {
    return static_cast<bool>(open_file(path, GENERIC_WRITE, TRUNCATE_EXISTING));
}

Result<Descriptor> lock_file(const std::string& path) {
    auto file = open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
    OVERLAPPED start{};
    if (!file || LockFileEx(file.get(), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &start) == 0)
        return windows_error(path);
    return Descriptor(_open_osfhandle(reinterpret_cast<std::intptr_t>(file.release()), 0));
}

std::string unique_token() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::to_string(GetCurrentProcessId()) + "-" +
           std::to_string(std::chrono::nanoseconds(now).count());
}

}  // namespace cuwhy::host
