#pragma once

#include "model/evidence.hpp"
#include "names/cues.hpp"
#include "names/signatures.hpp"
#include "watch/witness/observations.hpp"

// From what a witness saw to evidence. The symptoms' signatures are in knowledge/signatures/witness.toml.
namespace cuwhy::watch {

inline constexpr const char* kWitnessSource = "observed";

struct Testimony {
    Evidence evidence;

    void add_symptom(SignatureId signature, std::string text);
    void add_fact(FactName name, std::string value, std::string subject = {});
};

// Whether the output shows an error that has nothing to do with the GPU, and none that has.
bool shows_only_other_errors(const Evidence& output);

// Adds the libraries that were loaded, and the Xids of the last `period` that can concern the job.
void tell_of_gpus(const Observations& seen, Duration period, Testimony& testimony);
// Adds OOM kills and crashes.
void tell_of_ending(const Observations& seen, const Ending& ending, Testimony& testimony);

}  // namespace cuwhy::watch
