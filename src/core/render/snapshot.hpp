#pragma once

#include "model/difference.hpp"
#include "model/snapshot.hpp"
#include "render/options.hpp"

namespace cuwhy::render {

// The facts by topic, then each file with the tree of its libraries.
std::string text(const Snapshot& snapshot, const Style& style);

// `all` lists every difference, and not only a screenful.
std::string text(const Comparison& comparison, const Style& style, bool all);
std::string json(const Comparison& comparison);

}  // namespace cuwhy::render
