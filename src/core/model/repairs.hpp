#pragma once

#include "model/report.hpp"

namespace cuwhy {

// One change of `cuwhy fix`, as the user is told of it.
struct RepairStep {
    enum class State { planned, made, already, failed };

    CauseId cause;
    std::string title;
    std::string path;
    std::string diff;
    std::string note;
    State state = State::planned;
    std::string outcome;      // why it failed, or what a second look found
    bool cause_gone = false;  // by that second look
};

struct FixReport {
    std::vector<RepairStep> steps;
    std::vector<std::string> notes;     // what was left alone on purpose
    std::vector<std::string> problems;  // files that could not be read
    Report rest;                        // the faults that no step repairs
    bool from_log = false;              // so its diagnoses are rivals
};

}  // namespace cuwhy
