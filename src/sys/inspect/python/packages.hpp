#pragma once

#include "inspect/python/environment.hpp"

namespace cuwhy::inspect {

struct PackageFile {
    std::string path;
    std::optional<std::int64_t> size;  // as it was installed
};

// A `Requires-Dist` of a package's metadata.
struct Need {
    std::string name;
    std::string versions;  // "==2.5.1"
    std::string line;      // all of the field's value
    bool is_in_header = true;
};

struct Package {
    std::string name;
    std::string version;   // empty for files that no installer recorded
    std::string metadata;  // the path of that file
    std::vector<PackageFile> libraries;
    mutable std::optional<std::vector<Need>> known_needs;  // kept for needs_of()
};
using Packages = std::vector<Package>;

// Of two with one name, only the one that an import would find.
Packages installed_packages(Survey& survey, const Environment& environment);
const Package* find_package(const Packages& packages, std::string_view name);
// The versions of the packages that bear on GPUs, and the files that several of them install.
void note_packages(Survey& survey, const Packages& packages);

// Unless it has none, or that is noted already.
void note_version(Survey& survey, const Package& package);
// Of a package that extends PyTorch, the releases that it asks for.
void note_wanted_torch(Survey& survey, const Package& package);

const std::vector<Need>& needs_of(const host::Host& host, const Package& package);
// Of the first need whose name is `name`, or starts with it if it ends in a dash; absent if there is none.
std::optional<std::string> required_versions(const host::Host& host, const Package& package,
                                             std::string_view name);
// Lower case, with dashes for underscores and dots.
std::string package_name(std::string_view name);
bool is_library_name(std::string_view path);

}  // namespace cuwhy::inspect
