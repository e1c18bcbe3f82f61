#pragma once

#include "host/host.hpp"

// The manifests of `docker save` and of an OCI layout.
namespace cuwhy::inspect::images {

struct SavedImage {
    std::vector<std::string> layers;  // their files, lowest first
    std::string cpu;                  // as `uname -m` gives it
    host::Variables variables;
    std::string user;
    std::string working_folder;
    std::vector<std::string> command;  // the entry point, then its arguments
};

// Whether the folder holds what either kind of archive does.
bool holds_saved_images(const host::Host& host, const std::string& folder);
// The image of that name, or the only one if the name is empty; for `cpu`, if it has several platforms.
Result<SavedImage> find_saved_image(const host::Host& host, const std::string& folder,
                                    const std::string& name, const std::string& cpu);

}  // namespace cuwhy::inspect::images
