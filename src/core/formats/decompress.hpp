#pragma once

#include <memory>

#include "util/byte_source.hpp"

// The platform defines this: see src/sys/containers.
namespace cuwhy::formats {

// The content of the compressed stream that starts with `head`; null if it is not one. Of a cut or
// damaged stream, every byte that can be decoded comes before the failure. libarchive's filters
// drop their last block instead, and the end of a log is where its error is.
std::unique_ptr<ByteSource> decompress(std::string_view head, ByteSource& input);

}  // namespace cuwhy::formats
