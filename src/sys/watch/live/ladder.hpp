#pragma once

#include <functional>

#include "watch/job.hpp"

namespace cuwhy::watch {

// Starts the lines of a rung's output that are meant for the ladder.
inline constexpr std::string_view kRungMark = "cuwhy-rung: ";

struct LadderPlan {
    std::vector<std::string> rung_command;  // calls perform_rung with the words that follow
    // The environment's own libraries, each after what it needs; empty to skip the rung.
    std::vector<std::string> cublas;
    std::vector<std::string> cudnn;
    std::string python;
    std::vector<std::string> frameworks;
    Duration limit{};  // for each rung
};

struct Rung {
    enum class State { passed, skipped, failed, wrong, blind, crashed, hung };

    std::string name;
    State state = State::skipped;
    std::string detail;
    std::string output;  // what the libraries printed
    std::vector<std::pair<std::string, std::string>> facts;
    bool cured_by_fresh_cache = false;  // it broke twice, and then passed with an empty JIT cache

    bool broke() const { return state != State::passed && state != State::skipped; }
    bool tries_a_library() const { return name == "cublas" || name == "cudnn"; }
};

// Each rung runs in a child. The climb ends at the first that breaks, except that the frameworks get
// their say after cuBLAS or cuDNN, which they may load differently.
std::vector<Rung> climb(const LadderPlan& plan, const host::Host& host);

}  // namespace cuwhy::watch
