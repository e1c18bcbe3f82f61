#pragma once

#include "corpus.hpp"

namespace cuwhy::compiler {

// The definitions for src/sys/scanner/databases.hpp.
std::string emit_literal_list(const Corpus& corpus);
std::string emit_literal_databases(const Corpus& corpus);

}  // namespace cuwhy::compiler
