#pragma once

#include "knowledge/threads.hpp"
#include "model/answers.hpp"

// Which of the things that people advise suit this failure.
namespace cuwhy::answers {

// Those of `ids`, by their mark and then in the order given.
std::vector<JudgedRemedy> judge_remedies(knowledge::Words ids, const Report& report);

}  // namespace cuwhy::answers
