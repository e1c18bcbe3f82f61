#include "host/shared_library.hpp"

#include <cerrno>

#include "host/windows/win32.hpp"
#include "util/path.hpp"

namespace cuwhy::host {

Result<SharedLibrary> SharedLibrary::open(const std::string& name, Scope) {
    // By a bare name only Windows's own folder counts: cuwhy.exe may lie among downloads.
    const DWORD search = is_absolute(name) ? LOAD_WITH_ALTERED_SEARCH_PATH : LOAD_LIBRARY_SEARCH_SYSTEM32;
    if (const HMODULE module = LoadLibraryExW(widen(shown_path(name)).c_str(), nullptr, search))
        return SharedLibrary(module);
    if (GetLastError() == ERROR_MOD_NOT_FOUND)
        return Error{"Could not find module '" + shown_path(name) + "' (or one of its dependencies)", ENOENT};
    return windows_error(shown_path(name));
}

Result<void*> SharedLibrary::find(const char* symbol) const {
    if (const auto address = GetProcAddress(static_cast<HMODULE>(handle_), symbol))
        return reinterpret_cast<void*>(address);
    return windows_error(symbol);
}

std::string SharedLibrary::path_holding(void* address) {
    HMODULE module = nullptr;
    if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, static_cast<const wchar_t*>(address),
                           &module) == 0)
        return {};
    return narrow(
        filled_by([&](wchar_t* text, DWORD size) { return GetModuleFileNameW(module, text, size); }));
}

}  // namespace cuwhy::host
