#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/fact.hpp"
#include "model/job.hpp"

namespace cuwhy {

// One level of a Python traceback.
struct Frame {
    std::string file;
    int line = 0;
    std::string function;
    std::string code;
    Place place;
};

// Something that went wrong. Repeats within one rank's attempt fold into the first.
struct Symptom {
    SignatureId signature;  // empty for an error that is not about the GPU
    Place place;
    std::string text;
    std::vector<Frame> frames;  // outermost first
    std::uint64_t last_line = 0;
    std::uint64_t progress_before = 0;  // lines of progress before its first occurrence
    std::uint64_t progress_after = 0;   // and after its last; a long log counts only as far as matters
    bool handled = false;               // its own line says that the job skips the work and goes on
    bool in_last_moments = false;       // a watched job printed it as it died, whatever its buffers held
    bool may_be_expected = false;       // a library logged it, and the job itself said nothing
};

// A telling phrase, in prose ("works with sudo") or in output; knowledge/cues names them.
struct Cue {
    CueId name;
    Place place;
    std::string text;
};

// All that is known before judging. Symptoms keep the order in which they were read.
struct Evidence {
    std::vector<Symptom> symptoms;
    std::vector<Cue> cues;
    Facts facts;
    std::vector<std::string> warnings;
    JobRecord job;
    std::vector<std::string> notes;  // what is worth telling although it names no cause

    void merge(Evidence other);
};

}  // namespace cuwhy
