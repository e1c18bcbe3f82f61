#pragma once

#include <string>
#include <string_view>

#include "util/pattern.hpp"

// Source text with what is not compiled turned to spaces, so that every line keeps its number.
namespace cuwhy::inspect {

// A file's bytes as UTF-8, with line feeds for all kinds of line end.
std::string plain_text(std::string_view bytes);
// Blanks the first group of each token.
std::string blanked(std::string_view text, const Pattern& token);

std::string without_cxx_remarks(std::string_view text);
// Of text without remarks, what every build for CUDA compiles: nothing under #if, but for include guards.
std::string unguarded_cxx(std::string_view code);

}  // namespace cuwhy::inspect
