#pragma once

#include "model/report.hpp"

namespace cuwhy::reason {

// Adds to a diagnosis the lines that a fact was read from and the steps by which it was inferred,
// earliest step first. Neither is added twice.
void add_chain(const Fact& fact, const Facts& facts, Diagnosis& diagnosis);
void add_quote(Quote quote, Diagnosis& diagnosis);
// `clause` becomes a sentence.
void add_step(std::string_view clause, Diagnosis& diagnosis);

}  // namespace cuwhy::reason
