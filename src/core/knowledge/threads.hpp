#pragma once

#include "knowledge/condition.hpp"

// What other people say about each cause. docs/answers.md describes each field.
namespace cuwhy::knowledge {

// A public discussion or official page about a cause.
struct Thread {
    CauseId cause;
    std::string_view url;
    std::string_view title;
    std::string_view summary;
    bool official = false;
    Words frameworks;              // empty if it concerns any
    std::span<const Entry> facts;  // the versions and platforms that it concerns
    Words errors;                  // pieces of the messages that it discusses
    Words remedies;
};

// Something that people tell each other to try.
struct Remedy {
    std::string_view id;
    std::string_view title;
    std::string_view pattern;  // of a sentence that proposes it
    std::span<const CauseId> cures;
    std::span<const CauseId> hides;
    bool hides_any = false;
    bool for_linux = false;
    Words frameworks;  // empty if it applies to any
    std::string_view risk;
};

std::span<const Thread> threads();
std::span<const Remedy> remedies();

}  // namespace cuwhy::knowledge
