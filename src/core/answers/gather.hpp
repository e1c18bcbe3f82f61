#pragma once

#include "model/answers.hpp"

namespace cuwhy::answers {

// The shipped threads and the search links for a report, with each remedy judged. No I/O.
Answers gather(Report report);

// Adds what a site gave, merging it with copies that are there already.
void add_found(Answers& answers, std::vector<Discussion> found);

// The same for all the addresses of one thread.
std::string thread_identity(std::string_view url);

}  // namespace cuwhy::answers
