#pragma once

#include "model/snapshot.hpp"

namespace cuwhy::app {

// Turns one of the snapshot's choices into facts: one that runs on its machine, or else the newest. Then
// names the toolchain that the project's sources are judged against.
void settle_choices(Snapshot& snapshot);

}  // namespace cuwhy::app
