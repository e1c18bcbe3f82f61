#pragma once

#include "model/evidence.hpp"

// What the paths and functions of a traceback give away.
namespace cuwhy {

// The program of knowledge/programs that a file belongs to; empty if none.
ProgramId owner_of(std::string_view file);
// The first folder below site-packages; empty for a file elsewhere.
std::string package_of(std::string_view file);
// Python's own library, or a package such as filelock or requests, whose lines say little of a program.
bool is_everyday_library(std::string_view file);
// The deepest frame outside Python itself, installed packages and known programs; null if there is none.
const Frame* users_frame(const std::vector<Frame>& frames);
// A value of the fact `activity`, and the frame that shows it; null if none does.
std::pair<std::string_view, const Frame*> activity_in(const std::vector<Frame>& frames);
// The Python whose packages hold this file; empty if the path does not settle it.
std::string interpreter_of(std::string_view file);

}  // namespace cuwhy
