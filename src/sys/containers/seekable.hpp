#pragma once

#include <memory>

#include "util/random_access.hpp"

namespace cuwhy::formats {

// As decompress_in_place(), for the bare deflate data of a zip's entry, whose size the zip tells.
std::shared_ptr<const RandomAccess> inflate_in_place(std::shared_ptr<const RandomAccess> packed,
                                                     std::uint64_t size);

}  // namespace cuwhy::formats
