#include "watch/relay/windows/console.hpp"

#include <atomic>

#include "watch/relay/screen.hpp"

namespace cuwhy::watch {
namespace {

std::atomic<int> interrupts_so_far = 0;

BOOL WINAPI count_interrupt(DWORD event) {
    ++interrupts_so_far;
    // When the window is closed, we end on returning, and the job with us. It has its own few seconds.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

}  // namespace

std::vector<std::string> console_lines(HANDLE console, CursorsRow last) {
    CONSOLE_SCREEN_BUFFER_INFO screen{};
    if (GetConsoleScreenBufferInfo(console, &screen) == 0) return {};
    std::vector<std::string> rows;
    std::wstring row(screen.dwSize.X, L' ');
    for (SHORT y = 0; y < screen.dwCursorPosition.Y + (last == CursorsRow::included ? 1 : 0); ++y) {
        DWORD count = 0;
        ReadConsoleOutputCharacterW(console, row.data(), screen.dwSize.X, {0, y}, &count);
        rows.push_back(host::narrow(row.substr(0, count)));
    }
    return lines_of_rows(rows);
}

void count_interrupts() {
    SetConsoleCtrlHandler(count_interrupt, TRUE);
}

int interrupts() {
    return interrupts_so_far;
}

}  // namespace cuwhy::watch
