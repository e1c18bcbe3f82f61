#pragma once

#include <vector>

#include "repair/change.hpp"
#include "util/result.hpp"

// Makes changes on the real machine, and takes them back. An entry is on disk before its first change and
// records no progress: the files themselves show how far a killed run came.
namespace cuwhy::repair {

enum class Applied { now, already };

// One result for each change. Fails as a whole, with nothing changed, if the journal cannot be written.
Result<std::vector<Result<Applied>>> apply(const std::vector<Change>& changes);

struct Undone {
    bool found = false;  // whether the journal had an entry
    std::vector<Change> restored;
};

// Takes back the last entry. Refuses, with nothing changed, if any of its files has changed since.
Result<Undone> undo_last();
// Sets the last entry aside, so that the one before it can be undone, and returns its new path; empty if
// there is none.
Result<std::string> forget_last();

}  // namespace cuwhy::repair
