#pragma once

#include "inspect/dlls/notes.hpp"
#include "inspect/python/packages.hpp"

// The frameworks of a Python environment for Windows, each loaded as its own code does it.
namespace cuwhy::inspect {

struct WindowsPython {
    WindowsPython(Survey& of, Environment found);

    // The folder that `import name` would take; empty if there is none.
    std::string module(std::string_view name) const { return environment.module(survey.host, name); }
    std::vector<std::string> files_in(const std::string& folder, std::string_view start,
                                      std::string_view ending) const;
    // How this Python loads an extension, and ctypes a DLL.
    DllSearch import_search() const;
    // With the package that should be installed again, if a file is not as it was installed.
    void note_attempt(const DllProcess& process, const std::string& subject, Confidence confidence,
                      const DllProblems& problems) const;
    // Whether NVIDIA's wheels hold all that is missing, so that the program may load it by its path.
    bool has_wheels_for(const DllProblems& problems);

    Survey& survey;
    const Environment environment;
    const Packages packages;
    DllFiles files;
    DllProcess started;                    // before any import
    std::optional<DllProcess> with_torch;  // after `import torch`, if that works
    std::vector<std::string> wheel_folders;
};

// PyTorch first: the others may lean on the DLLs that it has loaded.
void import_torch(WindowsPython& python);
void import_onnxruntime(WindowsPython& python);
void import_ctranslate2(WindowsPython& python);
void import_extensions(WindowsPython& python);
// All of these, and the environment's own facts.
void survey_windows_python(Survey& survey, Environment environment);

// What keeps the process's cuDNN, if it has one, from running a convolution.
DllProblems open_cudnn_parts(DllProcess& process);
// Whether any file of the package holds that DLL; its path then.
std::string dll_of(const Package& package, std::string_view name);

}  // namespace cuwhy::inspect
