#include "host/windows/win32.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "host/host.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

constexpr std::wstring_view kLongPrefix = LR"(\\?\)";
constexpr std::wstring_view kLongServerPrefix = LR"(\\?\UNC\)";

int errno_of(DWORD code) {
    switch (code) {
        case ERROR_FILE_NOT_FOUND:
        case ERROR_PATH_NOT_FOUND:
        case ERROR_INVALID_NAME:
        case ERROR_INVALID_DRIVE:
        case ERROR_BAD_PATHNAME:
        case ERROR_BAD_NETPATH:
        case ERROR_BAD_NET_NAME:
        case ERROR_NOT_READY:
            return ENOENT;
        case ERROR_DIRECTORY:
            return ENOTDIR;
        case ERROR_ACCESS_DENIED:
            return EACCES;
        case ERROR_FILE_EXISTS:
        case ERROR_ALREADY_EXISTS:
            return EEXIST;
        case ERROR_WRITE_PROTECT:
            return EROFS;
        case ERROR_BROKEN_PIPE:
        case ERROR_NO_DATA:
        case ERROR_PIPE_NOT_CONNECTED:
            return EPIPE;
        case ERROR_DISK_FULL:
            return ENOSPC;
        default:
            return EIO;
    }
}

}  // namespace

std::wstring widen(std::string_view text) {
    std::wstring wide(text.size(), L'\0');
    const int size = static_cast<int>(text.size());
    wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
    return wide;
}

std::string narrow(std::wstring_view text) {
    std::string bytes(3 * text.size(), '\0');
    bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                                     static_cast<int>(bytes.size()), nullptr, nullptr));
    return bytes;
}

std::wstring long_path(const std::string& path) {
    const auto given = widen(path);
    auto full = filled_by(
        [&](wchar_t* text, DWORD size) { return GetFullPathNameW(given.c_str(), size, text, nullptr); });
    if (full.empty() || full.starts_with(kLongPrefix) || full.starts_with(LR"(\\.\)")) return full;
    return full.starts_with(LR"(\\)") ? full.replace(0, 2, kLongServerPrefix) : full.insert(0, kLongPrefix);
}

std::string plain_path(std::wstring_view path) {
    const bool on_server = path.starts_with(kLongServerPrefix);
    if (path.starts_with(kLongPrefix))
        path.remove_prefix((on_server ? kLongServerPrefix : kLongPrefix).size());
    return (on_server ? "//" : "") + replace_all(narrow(path), "\\", "/");
}

std::string message_of(DWORD code, HMODULE module) {
    const DWORD sources = FORMAT_MESSAGE_FROM_SYSTEM | (module != nullptr ? FORMAT_MESSAGE_FROM_HMODULE : 0);
    std::wstring text(512, L'\0');
    text.resize(FormatMessageW(sources | FORMAT_MESSAGE_IGNORE_INSERTS, module, code, 0, text.data(),
                               static_cast<DWORD>(text.size()), nullptr));
    return std::string(trim(narrow(text)));
}

Error windows_error(const std::string& what, DWORD code) {
    const int number = errno_of(code);
    if (number != EIO) return system_error(what, number);
    return {what + ": " + message_of(code) + " (WinError " + std::to_string(code) + ")", number};
}

Handle open_file(const std::string& path, DWORD access, DWORD disposition, DWORD flags) {
    return Handle(CreateFileW(long_path(path).c_str(), access,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, disposition,
                              flags, nullptr));
}

DWORD write_all(HANDLE file, std::string_view bytes) {
    constexpr std::size_t kMostAtOnce = std::size_t{1} << 20;
    for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
        const auto size = static_cast<DWORD>(std::min(bytes.size(), kMostAtOnce));
        if (WriteFile(file, bytes.data(), size, &written, nullptr) == 0) return GetLastError();
    }
    return 0;
}

bool is_console(HANDLE handle) {
    DWORD mode = 0;
    return GetConsoleMode(handle, &mode) != 0;
}

}  // namespace cuwhy::host
