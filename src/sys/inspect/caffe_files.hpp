#pragma once

#include "inspect/survey.hpp"

// Finding Caffe's models and solvers, whatever they are called.
namespace cuwhy::inspect {

bool is_caffe_file(const host::Host& host, const std::string& path);
// At any depth, leaving out hidden entries and links to folders.
std::vector<std::string> caffe_files_in(Survey& survey, const std::string& folder);
// Where a path that the file `namer` holds leads. Such paths are relative to the folder that Caffe ran in,
// which is the working folder, or the namer's, or one above that.
std::optional<std::string> locate_named_file(const host::Host& host, const std::string& named,
                                             const std::string& namer);

// Notes the facts of a model, of a solver's models, or of those in a folder. True if the path is such a
// file; an error if it is also malformed.
Result<bool> survey_caffe(Survey& survey, const std::string& path);

}  // namespace cuwhy::inspect
