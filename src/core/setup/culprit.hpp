#pragma once

#include "knowledge/rules.hpp"
#include "model/evidence.hpp"

// Whose code raised an error. knowledge/tables/programs.tsv lists the names.
namespace cuwhy {

// What a failure itself tells. For a fault that was found with no failure, most of it is empty.
struct Incident {
    const knowledge::Signature* signature = nullptr;
    std::vector<Frame> frames;
    std::uint64_t progress_before = 0;
    ProgramId framework_at_fault;
};

struct Culprit {
    ProgramId raised_by;  // a framework, extension, library or application; empty if none is known
    bool is_users_code = false;
    ProgramId application;
    ProgramId framework;        // that the failing code runs on
    bool stands_alone = false;  // it runs on none, whichever are installed
};

Culprit culprit_of(const Incident& incident, const Facts& facts);

// The frameworks that the program has loaded, as opposed to those that are only installed.
std::vector<ProgramId> loaded_frameworks(const Facts& facts);
// The framework that a fact is named after; empty if none.
ProgramId framework_of(const FactName& name);
// The deepest frame outside installed packages; null if there is none.
const Frame* users_frame(const std::vector<Frame>& frames);

}  // namespace cuwhy
