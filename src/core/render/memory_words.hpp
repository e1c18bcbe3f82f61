#pragma once

#include <string>
#include <vector>

#include "model/memory_use.hpp"

// What every format says about a memory snapshot.
namespace cuwhy::render {

// "GPU 0 in oom.pickle: tensors held 21 GiB when 2 GiB more could not be had"
std::string headline_of(const MemoryUse& use);
// "12 GiB in 40 tensors, 300 MiB more with each step"
std::string amount_of(const MemoryUse::Holder& holder);
// "`forward`, model.py:12"
std::string line_of(const MemoryUse::Holder& holder);
// On fragmentation and growth, each with its label.
std::vector<std::pair<std::string, std::string>> remarks_on(const MemoryUse& use);

}  // namespace cuwhy::render
