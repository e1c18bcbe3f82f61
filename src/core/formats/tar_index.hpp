#pragma once

#include <memory>
#include <string>
#include <vector>

#include "util/random_access.hpp"

// A tar whose members are read in place, in any order. The platform defines these: see src/sys/containers.
namespace cuwhy::formats {

struct TarEntry {
    enum class Kind { file, sparse_file, folder, link, hard_link, other };

    std::string path;
    Kind kind = Kind::other;
    std::string target;  // of either kind of link
    unsigned mode = 0;
    std::uint64_t offset = 0;  // of its content in the tar
    std::uint64_t size = 0;

    // About what it takes to keep it in a list and in a tree.
    std::size_t footprint() const { return 400 + path.size() + target.size(); }
};

// Fails at any damage, and if the entries' footprints exceed `memory`.
Result<std::vector<TarEntry>> index_tar(const RandomAccess& tar, std::size_t memory);

// The content of a gzip or zstd file; a file that is not compressed comes back as it is. It keeps about
// `memory` bytes of recent content and of places from which to decode again. size() decodes to the end.
Result<std::shared_ptr<const RandomAccess>> decompress_in_place(std::shared_ptr<const RandomAccess> file,
                                                                std::size_t memory);

}  // namespace cuwhy::formats
