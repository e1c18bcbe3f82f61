// Windows's timeout detection and recovery, after Microsoft's "TDR registry keys".
#include <ctime>

#include "host/windows/win32.hpp"
#include "inspect/machine/windows/topics.hpp"

namespace cuwhy::inspect {
namespace {

DWORD graphics_setting(const wchar_t* name, DWORD usual) {
    DWORD value = 0;
    DWORD size = sizeof value;
    const auto status =
        RegGetValueW(HKEY_LOCAL_MACHINE, LR"(SYSTEM\CurrentControlSet\Control\GraphicsDrivers)", name,
                     RRF_RT_REG_DWORD, nullptr, &value, &size);
    return status == ERROR_SUCCESS ? value : usual;
}

// "Display driver nvlddmkm stopped responding and has successfully recovered."
bool is_a_reset(const EVENTLOGRECORD& record) {
    constexpr DWORD kRecovered = 4101;
    const auto* start = reinterpret_cast<const BYTE*>(&record);
    const auto text_at = [&](std::size_t offset) {
        return std::wstring_view(reinterpret_cast<const wchar_t*>(start + offset));
    };
    return LOWORD(record.EventID) == kRecovered && text_at(sizeof record) == L"Display" &&
           record.NumStrings > 0 && text_at(record.StringOffset) == L"nvlddmkm";
}

// In seconds, the latest first.
std::vector<std::time_t> ages_of_resets(std::time_t period) {
    constexpr int kMostReads = 32;
    constexpr DWORD kLargestRead = 0x7fff0;
    std::vector<std::time_t> ages;
    const HANDLE log = OpenEventLogW(nullptr, L"System");
    std::vector<BYTE> records(kLargestRead + sizeof(wchar_t));
    DWORD size = 0;
    DWORD needed = 0;
    std::time_t age = 0;
    for (int reads = 0; reads < kMostReads && age < period; ++reads) {
        if (ReadEventLogW(log, EVENTLOG_SEQUENTIAL_READ | EVENTLOG_BACKWARDS_READ, 0, records.data(),
                          kLargestRead, &size, &needed) == 0)
            break;
        for (DWORD at = 0; at + sizeof(EVENTLOGRECORD) <= size;) {
            const auto& record = reinterpret_cast<const EVENTLOGRECORD&>(records[at]);
            age = std::time(nullptr) - record.TimeGenerated;
            if (age < period && is_a_reset(record)) ages.push_back(age);
            at += std::max<DWORD>(record.Length, sizeof record);
        }
    }
    CloseEventLog(log);
    return ages;
}

}  // namespace

void survey_watchdog(Survey& survey, bool with_past) {
    constexpr std::time_t kDay = 86'400;
    constexpr std::time_t kJustNow = 600;
    const bool is_off = graphics_setting(L"TdrLevel", 3) == 0;
    survey.note("driver.watchdog", is_off ? "off" : std::to_string(graphics_setting(L"TdrDelay", 2)),
                "the registry");
    const auto ages = with_past ? ages_of_resets(kDay) : std::vector<std::time_t>();
    if (ages.empty()) return;
    survey.note("driver.resets", std::to_string(ages.size()), "the System log");
    if (ages.front() < kJustNow) survey.state("driver.just_reset=yes", "the System log");
}

}  // namespace cuwhy::inspect
