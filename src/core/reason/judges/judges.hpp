#pragma once

#include "reason/finding.hpp"

// One topic a file. A judge sees only facts, wherever they came from.
namespace cuwhy::reason {

// All the judges below.
Findings judge(const Facts& facts);

void judge_architecture(const Facts& facts, Findings& findings);
void judge_builds(const Facts& facts, Findings& findings);
void judge_caffe_groups(const Facts& facts, Findings& findings);
void judge_devices(const Facts& facts, Findings& findings);
void judge_driver(const Facts& facts, Findings& findings);
void judge_known_bugs(const Facts& facts, Findings& findings);
void judge_memory(const Facts& facts, Findings& findings);

// Of what was measured.
void judge_binaries(const Facts& all, Findings& findings);
void judge_gpu_state(const Facts& all, Findings& findings);
void judge_jit_cache(const Facts& facts, Findings& findings);
void judge_loader(const Facts& all, Findings& findings);
void judge_machine(const Facts& all, Findings& findings);
void judge_packages(const Facts& all, Findings& findings);

}  // namespace cuwhy::reason
