#pragma once

#include <functional>

#include "formats/binary/pe.hpp"
#include "inspect/files/summary.hpp"
#include "inspect/python/python.hpp"

// The files that the user names.
namespace cuwhy::inspect {

// The environment that an extension would be imported in, read only if one turns up; null if there is none.
using PythonSource = std::function<Python*()>;

// In place of the step that found a library, where that depends on what is installed with the file.
inline constexpr const char* kNotSearched = "not searched";

// A file of any known kind, or a folder of them. Fails if there is nothing that can be read.
Result<Done> survey_path(Loaders& loaders, const std::string& path, const PythonSource& python);

void survey_elf(Loaders& loaders, const std::string& path, const SharedBinary& binary,
                const PythonSource& python);
// Of a Windows binary, `named` gives the path and member. `in_full` searches its code for a static CUDA
// runtime.
Examined examine_pe(const formats::Pe& pe, FileSummary named, bool in_full);
// Returns whether it was listed.
bool survey_pe(Survey& survey, FileSummary named, const formats::Region& bytes, bool only_for_gpus = false);
void survey_static_library(Survey& survey, const std::string& path, const formats::Region& file);
void survey_fatbin(Survey& survey, const std::string& path, const formats::Region& file);
void survey_wheel(Survey& survey, const std::string& path, const formats::Region& file);

// Lists a file that was asked about, and notes it as PyTorch, cuDNN or an extension, as its name suggests.
void note_given(Survey& survey, Examined file);
// Lists a file of which nothing more can be said.
void note_unreadable(Survey& survey, FileSummary file);

}  // namespace cuwhy::inspect
