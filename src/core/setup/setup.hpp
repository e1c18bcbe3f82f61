#pragma once

#include <memory>
#include <set>

#include "knowledge/programs.hpp"
#include "model/capability.hpp"
#include "setup/culprit.hpp"
#include "setup/platform.hpp"

namespace cuwhy {

struct Gpu {
    ComputeCapability capability;
    std::string label;  // "the GeForce RTX 3090 (sm_86)"
    const Fact* fact;
};

struct Driver {
    const Fact* version = nullptr;
    const Fact* cuda = nullptr;
    std::optional<Version> ceiling;  // the newest CUDA that it implements
    bool fixed = false;              // only the site's administrators can change it
};

// The failing program's framework and CUDA.
struct Stack {
    ProgramId framework;
    const Fact* version = nullptr;
    const Fact* cuda = nullptr;    // null for a CPU build too
    bool cuda_is_guessed = false;  // from the release alone

    std::optional<Version> cuda_version() const;
    // "PyTorch 2.5.1 with CUDA 12.4", "CUDA 9.0".
    std::string label() const;
};

enum class Phase { unknown, building, starting, running };

// What failed, on what. Judges and advice read this, and work none of it out for themselves. What is
// unknown is null or empty, and each pointer is to one of `facts`.
struct Setup {
    explicit Setup(const Facts& known, const Incident& incident = {});
    Setup(const Setup&) = delete;
    Setup& operator=(const Setup&) = delete;

    std::vector<ComputeCapability> capabilities() const;  // ascending
    // For a condition over facts and cues.
    bool meets(const knowledge::Condition& condition) const;
    std::vector<const knowledge::Bug*> known_bugs() const;  // that this failure fits

    Culprit culprit;
    Facts facts;          // with all that follows from them, and without those of what took no part
    Facts unused;         // those
    std::string package;  // the installed package that is at fault
    std::set<std::string> idle_packages;  // installed, but not seen to take part
    Platform platform;
    Driver driver;
    std::vector<Gpu> gpus;  // one of each capability
    Stack stack;
    Phase phase = Phase::unknown;
    SignatureId symptom;
    std::vector<CueId> cues;
    std::vector<CueId> cues_at_the_call;

    // For judges that a log's words must not set off: only what was read off a machine or given by a flag.
    Facts measured;
    Platform measured_platform;
};

}  // namespace cuwhy
