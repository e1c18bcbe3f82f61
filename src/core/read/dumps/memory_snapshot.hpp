#pragma once

#include "formats/tree.hpp"
#include "model/evidence.hpp"

namespace cuwhy::read {

// What torch.cuda.memory._dump_snapshot wrote. A history that ends in a failed allocation is a symptom too.
Evidence read_memory_snapshot(formats::Value snapshot, const Place& place);

}  // namespace cuwhy::read
