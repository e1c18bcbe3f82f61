#pragma once

#include <windows.h>

#include <string>
#include <string_view>
#include <utility>

#include "util/result.hpp"

// Between cuwhy's types and those of Windows.
namespace cuwhy::host {

std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);
// Absolute, and in the form that may be longer than 260 characters.
std::wstring long_path(const std::string& path);
// The other way: with forward slashes, and without that form's prefix.
std::string plain_path(std::wstring_view path);

// Windows's words for the code; first those of `module`, if one is given.
std::string message_of(DWORD code, HMODULE module = nullptr);
// "WHAT: Access is denied", with the errno that stands for the code.
Error windows_error(const std::string& what, DWORD code = GetLastError());

// For the calls that fill a buffer, and return either its length or the size that they need.
template <typename Fill>
std::wstring filled_by(Fill fill) {
    std::wstring text(MAX_PATH, L'\0');
    DWORD size = 0;
    while ((size = fill(text.data(), static_cast<DWORD>(text.size()))) >= text.size()) text.resize(2 * size);
    text.resize(size);
    return text;
}

class Handle {
public:
    explicit Handle(HANDLE handle = nullptr) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
    Handle(Handle&& other) noexcept : handle_(other.release()) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Handle() { close(); }

    explicit operator bool() const { return handle_ != nullptr; }
    HANDLE get() const { return handle_; }
    HANDLE release() { return std::exchange(handle_, nullptr); }
    void close() {
        if (handle_ != nullptr) CloseHandle(release());
    }

private:
    HANDLE handle_;
};

// Others may go on writing, renaming and deleting it, as on Linux.
Handle open_file(const std::string& path, DWORD access, DWORD disposition = OPEN_EXISTING, DWORD flags = 0);
// Returns Windows's error, or 0.
DWORD write_all(HANDLE file, std::string_view bytes);
bool is_console(HANDLE handle);

}  // namespace cuwhy::host
