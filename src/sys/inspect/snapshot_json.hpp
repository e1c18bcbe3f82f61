#pragma once

#include <string>
#include <string_view>

#include "model/snapshot.hpp"
#include "util/result.hpp"

namespace cuwhy::inspect {

std::string write_snapshot(const Snapshot& snapshot);
// Skips fields that it does not know. Errors do not name the file.
Result<Snapshot> read_snapshot(std::string_view json);

}  // namespace cuwhy::inspect
