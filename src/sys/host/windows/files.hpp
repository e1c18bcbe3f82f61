#pragma once

#include "host/host.hpp"
#include "host/windows/win32.hpp"

// Reading from a handle. `name` is for errors.
namespace cuwhy::host {

// A file, a pipe or the console.
Input input_from(Handle file, std::string name);
std::unique_ptr<RandomAccess> random_access_to(Handle file, std::string name, std::uint64_t size);

}  // namespace cuwhy::host
