#include "host/terminal.hpp"

#include <fcntl.h>
#include <io.h>

#include <cstdio>

#include "host/windows/process.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

// After windows.h.
#include <objbase.h>
#include <shellapi.h>

namespace cuwhy::host {
namespace {

HANDLE handle_of(Stream stream) {
    return GetStdHandle(stream == Stream::out ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

// The mode belongs to the console, which a job shares, so it is set only while we write.
class EscapeCodes {
public:
    explicit EscapeCodes(HANDLE console) : console_(console) {
        are_drawn = GetConsoleMode(console, &mode_) != 0 &&
                    SetConsoleMode(console, mode_ | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
    }
    EscapeCodes(const EscapeCodes&) = delete;
    EscapeCodes& operator=(const EscapeCodes&) = delete;
    ~EscapeCodes() {
        if (are_drawn) SetConsoleMode(console_, mode_);
    }

    bool are_drawn = false;

private:
    HANDLE console_;
    DWORD mode_ = 0;
};

// Whatever its code page.
DWORD write_console(HANDLE console, std::string_view text) {
    const EscapeCodes codes(console);
    const auto wide = widen(text);
    DWORD written = 0;
    for (std::wstring_view rest = wide; !rest.empty(); rest.remove_prefix(written)) {
        if (WriteConsoleW(console, rest.data(), static_cast<DWORD>(rest.size()), &written, nullptr) == 0)
            return GetLastError();
    }
    return 0;
}

}  // namespace

std::vector<std::string> start_process(int, char**) {
    for (auto* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
    // Children inherit this: a missing DLL then ends them with its status, and not with a dialog.
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS);
    int count = 0;
    wchar_t** const words = CommandLineToArgvW(GetCommandLineW(), &count);
    std::vector<std::string> arguments;
    for (int i = 1; i < count; ++i) arguments.push_back(narrow(words[i]));
    LocalFree(static_cast<HLOCAL>(words));
    return arguments;
}

std::vector<std::string> expand_argument(const std::string& word) {
    // PowerShell 5 hands on '.\My App\' with the backslash turned into a quotation mark.
    if (const auto folder = word.substr(0, word.size() - 1);
        word.ends_with('"') && real().is(folder, Kind::folder))
        return {folder};
    const auto name = base_name(word);
    if (word.starts_with('-') || name.find_first_of("*?") == std::string_view::npos) return {word};
    std::vector<std::string> paths;
    WIN32_FIND_DATAW entry{};
    const HANDLE search = FindFirstFileW(long_path(word).c_str(), &entry);
    if (search == INVALID_HANDLE_VALUE) return {word};
    do {
        if (entry.cFileName[0] != L'.')
            paths.push_back(word.substr(0, word.size() - name.size()) + narrow(entry.cFileName));
    } while (FindNextFileW(search, &entry) != 0);
    FindClose(search);
    return paths.empty() ? std::vector{word} : paths;
}

int write_stream(Stream stream, std::string_view text) {
    const HANDLE handle = handle_of(stream);
    const DWORD error = is_console(handle) ? write_console(handle, text) : write_all(handle, text);
    return error == 0 ? 0 : windows_error({}, error).code;
}

bool is_terminal(Stream stream) {
    return is_console(handle_of(stream));
}

bool shows_colour(Stream stream) {
    return EscapeCodes(handle_of(stream)).are_drawn;
}

int columns_of(Stream stream) {
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    if (GetConsoleScreenBufferInfo(handle_of(stream), &screen) == 0) return 0;
    return screen.srWindow.Right - screen.srWindow.Left;  // one less: a full row would wrap at once
}

bool hears_the_keyboard() {
    return is_console(GetStdHandle(STD_INPUT_HANDLE));
}

Shell shell_in_use() {
    constexpr int kMostLaunchers = 4;
    auto processes = list_processes();
    int pid = static_cast<int>(GetCurrentProcessId());
    for (int step = 0; step <= kMostLaunchers; ++step) {
        pid = processes[pid].parent;
        const auto name = lower(processes[pid].name);
        if (name == "cmd.exe") return Shell::cmd;
        if (!name.starts_with("py") && !name.starts_with("uv") && name != "cuwhy.exe") break;
    }
    return Shell::powershell;
}

bool has_own_window() {
    std::array<DWORD, 2> sharers{};
    return hears_the_keyboard() && is_terminal(Stream::out) &&
           GetConsoleProcessList(sharers.data(), static_cast<DWORD>(sharers.size())) == 1;
}

Result<Done> open_for_the_user(const std::string& path) {
    CoInitializeEx(nullptr, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE);
    const auto file = widen(shown_path(path));
    SHELLEXECUTEINFOW request{.cbSize = sizeof request,
                              .fMask = SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
                              .lpFile = file.c_str(),
                              .nShow = SW_SHOWNORMAL};
    if (ShellExecuteExW(&request) == 0) return windows_error("cannot open " + shown_path(path));
    return Done{};
}

}  // namespace cuwhy::host
