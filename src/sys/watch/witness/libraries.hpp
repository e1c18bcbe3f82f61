#pragma once

#include <set>

#include "host/host.hpp"
#include "model/fact.hpp"

namespace cuwhy::watch {

// By file name: the driver's, CUDA's and the frameworks' GPU libraries.
bool is_gpu_library(std::string_view path);

// What the files that one process loaded say of themselves.
Facts versions_of(const host::Host& host, const std::set<std::string>& paths);

// The first whose name on Linux starts so; empty if there is none.
std::string library_named(const std::set<std::string>& paths, std::string_view start);

}  // namespace cuwhy::watch
