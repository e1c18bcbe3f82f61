#pragma once

#include <string>
#include <vector>

#include "host/host.hpp"

namespace cuwhy::inspect {

// What glibc makes of the processor, for choosing among builds of one library.
struct Processor {
    std::string platform;             // $PLATFORM
    std::vector<std::string> levels;  // the folders under glibc-hwcaps that it can use, best first
    bool avx512 = false;              // whether older loaders search `avx512_1`
};

Processor read_processor(const host::Host& host, const std::string& cpu);

}  // namespace cuwhy::inspect
