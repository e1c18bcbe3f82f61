#pragma once

#include "formats/peek_source.hpp"
#include "formats/tree.hpp"

namespace cuwhy::formats {

// Reads a pickle of protocol 2 to 5 as plain data. Nothing is imported or called: an object of any class,
// like a fraction, becomes nothing.
Result<Tree> read_pickle(PeekSource& input);

}  // namespace cuwhy::formats
