#pragma once

#include "inspect/loader/process.hpp"
#include "model/grades.hpp"

// From a simulated process to facts.
namespace cuwhy::inspect {

// The path as a person would write it, provided that this is the same file.
std::string tidy_path(const host::Host& host, const std::string& path);
std::string version_of(const Process& process, int index);

// The library that should have had the symbol or version: the one on record, or else the GPU library
// that its name points to. -1 if there is none.
int provider_of(const Process& process, const LoadProblem& problem);

// All that `root` brings in, and what it misses.
std::vector<Needed> needed_tree(const Process& process, int root, const LoadProblems& problems);
// The paths and versions of the loaded GPU libraries, unless they are already noted.
void note_gpu_libraries(const Process& process);

struct Attempt {
    std::string subject;                          // "import torch", or a file
    Confidence confidence = Confidence::certain;  // that the program needs it, and loads it this way
    std::vector<std::string> spare_folders;       // where a missing library may lie unused
};
// The value of `load.state` for an attempt that has problems.
const char* failure_word(Confidence confidence);
// `load.state`, and the facts that explain the problems.
void note_load(const Process& process, const Attempt& attempt, const LoadProblems& problems);
// That the loaded object `wrong` hides a better copy; `better` may be empty.
void note_shadow(const Process& process, const std::string& subject, int wrong, const std::string& better);

}  // namespace cuwhy::inspect
