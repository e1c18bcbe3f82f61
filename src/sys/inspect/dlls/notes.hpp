#pragma once

#include "inspect/dlls/process.hpp"
#include "inspect/loader/notes.hpp"

// From a simulated Windows process to facts.
namespace cuwhy::inspect {

// Those that stop the load, each once. The driver's DLLs are another judge's concern.
DllProblems decisive(DllProblems problems);

// `load.state`, and the facts that explain the problems.
void note_dll_load(const DllProcess& process, const Attempt& attempt, const DllProblems& problems);
// The paths and versions of the loaded GPU libraries, unless they are already noted.
void note_gpu_dlls(const DllProcess& process);
// Where the process found what the file needs.
void locate_needed(const DllProcess& process, std::vector<Needed>& needed);

// The folders of CUDA's and cuDNN's installers that hold DLLs.
std::vector<std::string> toolkit_dll_folders(const host::Host& host);
// With the paths as Windows shows them.
void spell_paths_for_windows(Snapshot& snapshot);

}  // namespace cuwhy::inspect
