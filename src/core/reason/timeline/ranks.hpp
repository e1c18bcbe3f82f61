#pragma once

#include "model/report.hpp"
#include "reason/timeline/fates.hpp"

namespace cuwhy::reason {

// How a rank ended. An earlier one can bring about a later one, but not the reverse.
enum class Ending { failed, killed, exited, elsewhere, missing, cut_off, waited, stopped, unknown };

struct Rank {
    Ending ending = Ending::unknown;
    const Reading* error = nullptr;  // its first that counts
    const Exit* exit = nullptr;
    const Stand* stand = nullptr;
    std::string state;
};

using Ranks = std::map<int, Rank>;

// Each rank's ending, by what it and its launcher printed.
Ranks ranks_of(const Job& job, const Present& present);

// Ranks in the same state, the group of `first` leading.
std::vector<RankGroup> fold_ranks(const Ranks& ranks, std::optional<int> first);

// The ending in words, fit to follow "rank 3: ".
std::string state_of(const Rank& rank, bool name_collective = false);
// Whether a signal that nobody announced ended the process.
bool is_sudden(const Exit& exit);
// "ALLREDUCE 812"
std::string collective_of(const Stand& stand);

}  // namespace cuwhy::reason
