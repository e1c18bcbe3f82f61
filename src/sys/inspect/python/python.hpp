#pragma once

#include "inspect/loader/notes.hpp"
#include "inspect/python/packages.hpp"

// The frameworks of a Python environment, each in the file of its name.
namespace cuwhy::inspect {

struct Python {
    Python(Loaders& shared, Environment found);

    // NVIDIA's wheels' copy of a library, by its folder under nvidia/ and the start of its name.
    std::string wheel_library(std::string_view folder, std::string_view name, int cuda_major) const;
    // Whether NVIDIA's wheels hold all that is missing, so that the program may load it by its path.
    bool has_wheels_for(const LoadProblems& problems) const;
    // Loads those of NVIDIA's wheels' libraries that the problems miss.
    void open_wheels_for(const LoadProblems& problems, Process& process) const;
    // Whether one installed package names all of these among its requirements.
    bool has_dependent(std::initializer_list<std::string_view> names) const;
    Attempt attempt(std::string subject, Confidence confidence) const;

    Loaders& loaders;
    Survey& survey;
    const Environment environment;
    const Packages packages;
    const Process started;              // before any import
    std::optional<Process> with_torch;  // after `import torch`, if that works
    std::vector<std::string> wheel_folders;
};

// PyTorch first: the others may lean on the libraries that it has loaded.
void survey_torch(Python& python);
void survey_jax(Python& python);
void survey_tensorflow(Python& python);
void survey_cupy(Python& python);
void survey_onnxruntime(Python& python);
void survey_ctranslate2(Python& python);
void survey_bitsandbytes(Python& python);
void survey_tensorrt(Python& python);
void survey_triton(Python& python);
void survey_extensions(Python& python);
// All of these, and the environment's own facts.
void survey_python(Python& python);

void note_environment(Survey& survey, const Environment& environment);
// Whether this is the first framework found, which the plain facts such as `cudnn.version` are about.
bool claim_framework(Survey& survey, ProgramId name);
// The parts that the process's cuDNN opens for itself, and the versions of it, the runtime and NCCL.
void note_cuda_libraries(Python& python, Process& process, bool first_framework);
// What keeps a package's own copy of cuDNN's front library from running a convolution.
LoadProblems cudnn_inference_problems(Process& process, int front);
// By itself it stays on the CPU unless told otherwise, but faster-whisper takes any GPU that it sees.
bool ctranslate2_takes_gpu(const Python& python);
// Whether it is a bitsandbytes that picks its library by PyTorch's CUDA.
bool bitsandbytes_follows_torch(const Package& package);
// From the text of torch/version.py.
void note_torch_build(Survey& survey, std::string_view version_module, const std::string& source);
// Whether the file is the one in which some release of PyTorch keeps its kernels.
bool holds_torch_kernels(std::string_view path);
bool links_torch(const formats::Elf& elf);
// Of the problems of loading an extension after `import torch`, those that nothing else could mend.
LoadProblems extension_problems(const Python& python, Process& process, const std::string& path,
                                const Package& package);

}  // namespace cuwhy::inspect
