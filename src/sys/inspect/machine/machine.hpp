#pragma once

#include "inspect/loader/process.hpp"
#include "inspect/survey.hpp"

// Each is defined in the file of its name, and notes the facts of one topic.
namespace cuwhy::inspect {

void survey_variables(Survey& survey);
void survey_platform(Survey& survey);
void survey_jit_cache(Survey& survey);
// The PCI bus, the kernel module, device files and the fabric manager.
void survey_kernel(Survey& survey);
void survey_xids(Survey& survey);
// The libcuda that a program with no search path of its own would get.
void survey_driver(Loaders& loaders);
// By `nvml_command` if there is one and it works, and otherwise from the bus. After the kernel and driver.
void survey_gpus(Loaders& loaders, const std::vector<std::string>& nvml_command);
// Also the host compilers. `prefix` is the Python environment's folder, if there is one.
void survey_toolkits(Survey& survey, const std::string& prefix);

// The facts of a libcuda that is loaded in the process.
void note_driver_library(const Process& process, int index);
// The library folders of the toolkits that are installed.
std::vector<std::string> toolkit_library_folders(const host::Host& host);

}  // namespace cuwhy::inspect
