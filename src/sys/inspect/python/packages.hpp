#pragma once

#include "inspect/python/environment.hpp"

namespace cuwhy::inspect {

struct PackageFile {
    std::string path;
    std::optional<std::int64_t> size;  // as it was installed
};

struct Package {
    std::string name;
    std::string version;   // empty for files that no installer recorded
    std::string metadata;  // the path of that file
    std::vector<PackageFile> libraries;
};
using Packages = std::vector<Package>;

// Of two with one name, only the one that an import would find.
Packages installed_packages(Survey& survey, const Environment& environment);
const Package* find_package(const Packages& packages, std::string_view name);
// The versions of the packages that bear on GPUs, and the files that several of them install.
void note_packages(Survey& survey, const Packages& packages);

// "==2.5.1", from the first `Requires-Dist` whose name is `name`, or starts with it if it ends in a dash.
std::string required_versions(std::string_view metadata, std::string_view name);
bool depends_on(std::string_view metadata, std::string_view name);
// Lower case, with dashes for underscores and dots.
std::string package_name(std::string_view name);
bool is_library_name(std::string_view path);

}  // namespace cuwhy::inspect
