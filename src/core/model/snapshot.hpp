#pragma once

#include <string>
#include <vector>

#include "model/fact.hpp"

namespace cuwhy {

// One library that the loader would bring in.
struct Needed {
    std::string name;
    std::string path;       // empty if it would not be found
    std::string needed_by;  // the name of the first library to ask; empty for the file itself
    std::string found_by;   // the step of the search, such as RUNPATH or LD_LIBRARY_PATH
    std::string version;
    bool is_delayed = false;  // a DLL that is loaded only on the first call into it
};

// What one executable, library, object or archive holds.
struct FileSummary {
    std::string path;
    std::string member;  // inside a wheel
    std::string kind;
    std::string cpu;
    std::string version;  // of a known GPU library, or of any Windows binary
    std::string runtime;  // of a CUDA runtime that is linked in
    std::vector<std::string> sass;
    std::vector<std::string> ptx;
    std::vector<Needed> needed;
    std::size_t symbols_wanted = 0;
    std::size_t symbols_offered = 0;
    std::string problem;  // why it could not be read in full
};

// One way in which a project may be installed.
struct Choice {
    enum class Role { main, variant, development };  // requirements.txt, -mac.txt or an extra, -dev.txt

    Facts facts;  // with a framework's release, unless it is loose and that cannot be told
    std::string file;
    Role role = Role::main;
    bool loose = false;  // its pins hold no framework back
};

// A machine and its software, unjudged.
struct Snapshot {
    std::string host;
    Facts facts;
    std::vector<FileSummary> files;
    std::vector<std::string> warnings;  // what could not be read
    std::vector<Choice> choices;        // never saved: one is chosen as soon as the GPU is known
};

}  // namespace cuwhy
