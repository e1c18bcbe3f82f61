#pragma once

#include "host/host.hpp"

// What a launcher tells each process about its part in the job.
namespace cuwhy::watch {

// Only by a launcher that starts each rank itself.
std::optional<int> launched_rank_in(const host::Variables& variables);
// Also by what all the ranks of a node may have inherited, so it holds only if no two agree.
std::optional<int> rank_in(const host::Variables& variables);
// 0 if they do not say.
int world_size_in(const host::Variables& variables);

}  // namespace cuwhy::watch
