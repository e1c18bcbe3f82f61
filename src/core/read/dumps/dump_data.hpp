#pragma once

#include "formats/dump.hpp"
#include "model/evidence.hpp"

namespace cuwhy::read {

Evidence read_dump_data(formats::DumpKind kind, formats::Value data, Place place);

}  // namespace cuwhy::read
