#pragma once

#include "model/version.hpp"

namespace cuwhy::compat {

// Whether pip's or conda's constraints, such as ">=1.7,<2" or "==2.5.*", admit the release. Only release
// numbers count: tags such as +cu118 or a0 are ignored, and so is a clause that cannot be read.
bool admits(std::string_view specifier, const Version& version);

}  // namespace cuwhy::compat
