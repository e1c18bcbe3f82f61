#pragma once

#include "host/host.hpp"

// What a launcher tells each process about its part in the job.
namespace cuwhy::watch {

std::optional<int> rank_in(const host::Variables& variables);
// 0 if they do not say.
int world_size_in(const host::Variables& variables);

}  // namespace cuwhy::watch
