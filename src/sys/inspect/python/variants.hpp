#pragma once

#include "inspect/python/packages.hpp"

// Packages that ship several builds of one library, and pick one as they are imported.
namespace cuwhy::inspect {

// The package's libraries, less those that are named for another Python or another PyTorch.
std::vector<std::string> libraries_in_use(const Survey& survey, const Environment& environment,
                                          const Package& package);
// Equal for files that differ only in their numbers, such as the builds for several CUDAs.
std::string variant_family(std::string path);

}  // namespace cuwhy::inspect
