#pragma once

#include "inspect/projects/requirements.hpp"
#include "util/result.hpp"

// A reader for each kind of file in which a project names its packages. None executes anything.
namespace cuwhy::inspect {

using ProjectReader = Result<Declared> (*)(std::string_view text);

// By the file's name; null if it is no such file.
ProjectReader reader_for(std::string_view path);

// Also what `pip list` and `conda list` print.
Result<Declared> read_requirements(std::string_view text);
Result<Declared> read_setup_py(std::string_view text);
Result<Declared> read_setup_cfg(std::string_view text);
// pyproject.toml, pixi.toml and Pipfile.
Result<Declared> read_manifest(std::string_view text);
// uv.lock, poetry.lock, pdm.lock and pylock.toml.
Result<Declared> read_toml_lock(std::string_view text);
// conda's environment and lock files, pixi.lock, and Pipfile.lock, whose JSON is YAML too.
Result<Declared> read_yaml_packages(std::string_view text);
Result<Declared> read_compose(std::string_view text);
Result<Declared> read_dockerfile(std::string_view text);

// What an image such as pytorch/pytorch:2.1.0-cuda11.8-cudnn8-runtime holds, going by its name.
void add_image(Declared& declared, std::string_view image, Requirement where);

}  // namespace cuwhy::inspect
