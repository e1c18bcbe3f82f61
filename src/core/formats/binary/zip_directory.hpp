#pragma once

#include <vector>

#include "formats/binary/region.hpp"

// libarchive only streams, while an ELF file is read from both ends and may be gigabytes long.
// The platform defines these: see src/sys/containers.
namespace cuwhy::formats {

struct ZipEntry {
    std::string name;
    int method = 0;
    std::uint64_t header_at = 0;
    std::uint64_t packed_size = 0;
    std::uint64_t size = 0;
};

Result<std::vector<ZipEntry>> zip_directory(const Region& file);
// Unpacks only what is read, in bounded memory.
Result<Region> open_zip_entry(const Region& file, const ZipEntry& entry);

}  // namespace cuwhy::formats
