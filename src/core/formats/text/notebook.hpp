#pragma once

#include "formats/unpack.hpp"

namespace cuwhy::formats {

bool is_notebook(std::string_view head);

// Writes each cell's source, then its outputs, as documents whose lines count from the cell's start.
// Returns how many cells' outputs had text. A failure says why the reading stopped early; the cells before it
// have been written.
Result<int> read_notebook(ByteSource& input, const std::string& member, TextSink& sink);

}  // namespace cuwhy::formats
