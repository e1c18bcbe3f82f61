#pragma once

#include "model/report.hpp"

namespace cuwhy::reason {

// "compute capability 8.6", "kernel module: absent".
std::string in_words(const Fact& fact);

// Adds to an account the lines that a fact was read from and the steps by which it was inferred,
// earliest step first. Neither is added twice.
void add_chain(const Fact& fact, const Facts& facts, Account& account);
void add_quote(Quote quote, Account& account);
// `clause` becomes a sentence.
void add_step(std::string_view clause, Account& account);

}  // namespace cuwhy::reason
