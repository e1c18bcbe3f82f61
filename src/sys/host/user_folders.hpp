#pragma once

#include "host/host.hpp"

// Where a user's own files belong. Each is empty if the environment names none.
namespace cuwhy::host {

std::string home_folder(const Host& host);
// These two are cuwhy's own, and may not exist yet.
std::string cache_folder(const Host& host);
std::string state_folder(const Host& host);
// The user's first, and then the machine's.
std::vector<std::string> settings_folders(const Host& host);

}  // namespace cuwhy::host
