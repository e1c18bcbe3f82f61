#pragma once

#include "reason/finding.hpp"

// For the judges of what was read off a machine, which a log's words must not set off.
namespace cuwhy::reason {

// Those that were measured, or given by a flag.
Facts measured_only(const Facts& facts);
bool in_container(const Facts& facts);
// A finding that rules the cause out.
Finding healthy(CauseId cause, std::string statement, std::initializer_list<const Fact*> support);

}  // namespace cuwhy::reason
