#pragma once

#include <cstdint>
#include <string_view>

// The platform defines this: see src/sys/containers.
namespace cuwhy::formats {

// The CRC-32 of zlib and gzip.
std::uint32_t checksum(std::string_view bytes);

}  // namespace cuwhy::formats
