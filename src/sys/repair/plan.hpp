#pragma once

#include <optional>

#include "formats/prototxt/engine_edit.hpp"
#include "host/host.hpp"
#include "model/repairs.hpp"
#include "repair/change.hpp"

// The safe fixes, worked out without touching anything.
namespace cuwhy::repair {

struct Repair {
    Change change;
    RepairStep step;
};

// Nothing if no layer needs it. The error of a malformed file names its line and column.
Result<std::optional<Repair>> plan_engine(const host::Host& host, const std::string& model,
                                          formats::prototxt::Layers which);

// Moves aside the cache, or the ~/.nv that holds it. The error says why that would not help.
Result<Repair> plan_cache_move(const host::Host& host, const std::string& cache);

}  // namespace cuwhy::repair
