#pragma once

#include <string_view>

// The fixed vocabularies of a report. name_of() gives the word that JSON and text use.
namespace cuwhy {

enum class Verdict { none, unknown, diagnosed };
enum class Confidence { possible, likely, certain, proved };
enum class Blame { program, environment, machine };
enum class Safety { safe, review, manual };
// What an operator should do with the job.
enum class Action { fix_program, fix_environment, retry, exclude_node };

std::string_view name_of(Verdict verdict);
std::string_view name_of(Confidence confidence);
std::string_view name_of(Blame blame);
std::string_view name_of(Safety safety);
std::string_view name_of(Action action);

}  // namespace cuwhy
