#pragma once

#include <string_view>

namespace cuwhy::read {

// Source code that someone pasted: it names errors without their having happened.
bool looks_like_code(std::string_view text);

// What a tool dumped, whatever words are in it: an indented field or encoded data.
bool looks_like_a_dump(std::string_view line);

// A run of `name=value`: it states values, and tells no story.
bool lists_settings(std::string_view text);

// Outside a traceback, nothing says that it ran.
bool is_raise_statement(std::string_view text);

// These two tell whether a person's words share a line with what a program printed.
bool opens_with_words(std::string_view text);
bool is_personal(std::string_view text);

// The part of a sentence that tells where the job does work, as in "fine on my 1080, but"; empty if none
// does.
std::string_view working_clause(std::string_view text);

}  // namespace cuwhy::read
