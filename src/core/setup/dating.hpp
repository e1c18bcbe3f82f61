#pragma once

#include <optional>
#include <vector>

#include "model/evidence.hpp"

namespace cuwhy {

// PyTorch's version, from the line numbers of its frames in a traceback. Nothing comes back unless
// all the frames that the table knows agree on one minor series.
std::optional<Fact> date_torch(const std::vector<Frame>& frames, const std::optional<Version>& claimed);

}  // namespace cuwhy
