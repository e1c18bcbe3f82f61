#pragma once

namespace cuwhy::inspect {

// Loads NVML into this process and prints what it says, a line at a time: the GPU's number or -, the
// fact's name, its subject and its value, between tabs. Only for a child: a wedged driver hangs its caller.
void print_nvml_facts();

}  // namespace cuwhy::inspect
