#pragma once

#include <string>
#include <string_view>

#include "corpus.hpp"
#include "schema.hpp"

// C++ for the inside of namespace cuwhy::knowledge.
namespace cuwhy::compiler {

std::string string_literal(std::string_view bytes);
std::string emit_collection(const Collection& collection, const std::vector<Item>& items);
std::string declare_table(const Table& table);
std::string emit_table(const Table& table);

}  // namespace cuwhy::compiler
