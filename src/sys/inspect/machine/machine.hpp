#pragma once

#include "inspect/inspect.hpp"
#include "inspect/loader/process.hpp"
#include "inspect/survey.hpp"

// Each is defined in the file of its name, and notes the facts of one topic.
namespace cuwhy::inspect {

// All the topics that this system has.
void survey_hardware(Loaders& loaders, const Request& request);
void survey_variables(Survey& survey);
void survey_platform(Survey& survey);
void survey_jit_cache(Survey& survey);
void survey_pci(Survey& survey);
// Calls survey_pci; then the kernel module, device files and the fabric manager.
void survey_kernel(Survey& survey);
// InfiniBand and RoCE ports, `with_past` their counts of errors too.
void survey_rdma(Survey& survey, bool with_past);
// The kernel's log and the memory controllers' counts.
void survey_past_errors(Survey& survey);
// The libcuda that a program with no search path of its own would get.
void survey_driver(Loaders& loaders);
// By `nvml_command` if there is one and it works, and otherwise from the bus. After the kernel and driver.
void survey_gpus(Loaders& loaders, const std::vector<std::string>& nvml_command);
// Also the host compilers. `prefix` is the Python environment's folder, if there is one.
void survey_toolkits(Survey& survey, const std::string& prefix);

// Seconds since the boot.
std::optional<std::int64_t> uptime(Survey& survey);
// The facts of a libcuda that is loaded in the process.
void note_driver_library(const Process& process, int index);
// The CUDA toolkits in the usual places.
std::vector<std::string> installed_toolkits(const host::Host& host);
// The library folders of the toolkits that are installed.
std::vector<std::string> toolkit_library_folders(const host::Host& host);

}  // namespace cuwhy::inspect
