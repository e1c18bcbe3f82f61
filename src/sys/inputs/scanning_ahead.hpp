#pragma once

#include <memory>

#include "util/byte_source.hpp"

namespace cuwhy::inputs {

// The same pieces as `source` gives, which up to `threads` others search before they are asked for. Read it
// and destroy it on one thread.
std::unique_ptr<ByteSource> scanning_ahead(ByteSource& source, unsigned threads);

}  // namespace cuwhy::inputs
