#pragma once

#include <string>
#include <vector>

#include "util/result.hpp"

// What a project asks to have installed, from each kind of file that says so.
namespace cuwhy::inspect {

struct Requirement {
    std::string name;      // normalised; `-r` for an included file, and `--index` for a package index
    std::string versions;  // ">=1.7,<2"; for those two, the path or the address
    std::string build;     // conda's build string
    std::uint64_t line = 0;
    bool conda = false;
};
using Requirements = std::vector<Requirement>;

// Those for Linux, where a marker says that one is not.
Requirements parse_requirements_txt(std::string_view text);
Requirements parse_environment_yml(std::string_view text);
Result<Requirements> parse_pyproject(std::string_view text);

}  // namespace cuwhy::inspect
