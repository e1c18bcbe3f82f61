#include "host/windows/win32.hpp"
#include "inspect/dlls/files.hpp"
#include "inspect/dlls/names.hpp"
#include "inspect/machine/machine.hpp"
#include "inspect/machine/windows/topics.hpp"
#include "util/byte_size.hpp"

namespace cuwhy::inspect {
namespace {

void survey_memory(Survey& survey) {
    constexpr double kSmallestPageFile = 16 * kMiB;
    MEMORYSTATUSEX memory{.dwLength = sizeof memory};
    if (GlobalMemoryStatusEx(&memory) == 0) return;
    const auto installed = static_cast<double>(memory.ullTotalPhys);
    // What may be committed is RAM and the paging files together.
    const double page_file = static_cast<double>(memory.ullTotalPageFile) - installed;
    survey.note("host.memory.total", format_bytes(installed));
    survey.note("host.page_file", page_file < kSmallestPageFile ? "none" : format_bytes(page_file));
    survey.note("host.memory.uncommitted", format_bytes(static_cast<double>(memory.ullAvailPageFile)));
}

void survey_driver_dll(Survey& survey) {
    DllFiles files(survey, {});
    const auto path = files.system + "/nvcuda.dll";
    if (!survey.host.exists(path))
        return survey.quote("driver.library", "none", {}, {}, "System32 holds no nvcuda.dll");
    survey.note("driver.library", path);
    const auto dll = files.open(path);
    if (!dll) return survey.warn("nvcuda.dll: " + dll.error().message);
    if (const auto version = driver_of_dll_version((*dll)->version()); !version.empty())
        survey.note("driver.version", version, path);
}

}  // namespace

void survey_hardware(Loaders& loaders, const Request& request) {
    auto& survey = loaders.survey;
    survey.state("os=windows");
    survey.note("host.cpu", survey.host.cpu());
    survey_memory(survey);
    survey_adapters(survey);
    survey_driver_dll(survey);
    survey_gpus(loaders, request.nvml_command);
    if (!request.paths.empty()) return;
    survey_watchdog(survey, request.past);
    survey_jit_cache(survey);
}

}  // namespace cuwhy::inspect
