#pragma once

#include <string_view>

// Serialised Vectorscan databases, one for each set of read::Literals. The knowledge compiler writes them.
namespace cuwhy::knowledge {

std::string_view all_literals();
std::string_view rare_literals();
std::string_view progress_literals();

}  // namespace cuwhy::knowledge
