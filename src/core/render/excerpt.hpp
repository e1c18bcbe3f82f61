#pragma once

#include <vector>

#include "model/place.hpp"
#include "render/screen.hpp"

namespace cuwhy::render {

// The user's own lines beside their numbers, as a compiler shows them. The failure, if it is among
// them, gives the heading its place and may take several rows; other lines are cut to one.
void write_excerpt(Screen& screen, const std::vector<Quote>& quotes, const Quote* failure, bool whole_lines);

}  // namespace cuwhy::render
