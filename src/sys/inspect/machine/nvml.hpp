#pragma once

#include "host/host.hpp"

namespace cuwhy::inspect {

// The name to load it by; on Windows its path, or empty if it is not there.
std::string nvml_library(const host::Host& host);

// Loads NVML into this process and prints what it says, a line at a time: the GPU's number or -, the
// fact's name, its subject and its value, between tabs. Only for a child: a wedged driver hangs its caller.
void print_nvml_facts();

}  // namespace cuwhy::inspect
