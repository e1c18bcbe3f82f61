#pragma once

#include <optional>

#include "formats/peek_source.hpp"
#include "formats/tree.hpp"

// What tools write as data rather than as lines, in a pickle or in JSON.
namespace cuwhy::formats {

enum class DumpKind { flight_recorder, memory_snapshot, py_spy, ras_report };

// By the keys at its start, so that a checkpoint or a data set is never loaded.
std::optional<DumpKind> dump_kind_of(std::string_view head);
// The root is a list of the documents that the input holds.
Result<Tree> read_dump(PeekSource& input);

}  // namespace cuwhy::formats
