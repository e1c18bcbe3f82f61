#pragma once

#include <string>
#include <vector>

#include "knowledge/threads.hpp"
#include "model/report.hpp"

// The shipped threads, ranked for one failure.
namespace cuwhy::answers {

// What a thread is compared with. It refers to the report that it was made from.
struct Situation {
    const Facts& facts;
    std::string message;  // the failure's line, and its signature's other spellings
};

Situation situation_of(const Report& report, const Diagnosis& diagnosis);

struct RankedThread {
    const knowledge::Thread* thread;
    int score;  // below zero if it is about another framework
};

// All the threads of a cause, best first.
std::vector<RankedThread> rank_threads(CauseId cause, const Situation& situation);

// The threads worth listing for all the diagnoses, best first.
std::vector<const knowledge::Thread*> choose_threads(const Report& report);

bool discusses_message(const knowledge::Thread& thread, const Situation& situation);
// The fact that says the program uses none of `frameworks`; null if it may use one.
const Fact* other_framework(knowledge::Words frameworks, const Facts& facts);

}  // namespace cuwhy::answers
