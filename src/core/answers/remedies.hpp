#pragma once

#include "knowledge/threads.hpp"
#include "model/answers.hpp"

// Which of the things that people advise suit this failure.
namespace cuwhy::answers {

JudgedRemedy judge_remedy(const knowledge::Remedy& remedy, const Report& report);
// Those of `ids`, by their mark and then in the order given.
std::vector<JudgedRemedy> judge_remedies(knowledge::Words ids, const Report& report);

struct Proposal {
    std::string_view remedy;    // its id
    std::string_view sentence;  // of the text, the first that proposes it
};

// Quoted lines, questions and reports that something did not help propose nothing.
std::vector<Proposal> proposals_in(std::string_view text);

}  // namespace cuwhy::answers
