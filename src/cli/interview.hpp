#pragma once

#include "app/consultation.hpp"
#include "cli/output.hpp"

namespace cuwhy::cli {

// Whether a person is there: input and output are a terminal, with cuwhy in its foreground.
bool can_interview();

// A line of standard input, trimmed and in lower case; empty at its end.
std::string read_reply();

// Asks on standard error. The end of the input, as after a piped log, means no.
bool user_agrees(const std::string& question);

// Prints the report, puts up to three questions, and prints it again if an answer was given.
int interview(Report report, app::Consultation& consultation, const OutputOptions& output);

}  // namespace cuwhy::cli
