#pragma once

#include "model/stack.hpp"

namespace cuwhy::knowledge {

// What a call says of its process, by knowledge/tables/stack-roles.tsv.
enum class StackRole {
    collective,
    transfer,   // a send or receive
    gpu,        // it waits for the GPU, and so perhaps for a collective that was queued there
    loader,     // it waits for a DataLoader's workers
    worker,     // it is one of them
    bystander,  // a launcher or a helper, which does nothing but wait
};

// The outermost frame with that role; null if there is none.
const Frame* frame_in_role(const std::vector<Frame>& frames, StackRole role);

}  // namespace cuwhy::knowledge
