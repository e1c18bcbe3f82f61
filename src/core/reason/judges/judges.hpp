#pragma once

#include "reason/finding.hpp"
#include "setup/setup.hpp"

// One topic a file. A judge sees only the setup, wherever its facts came from.
namespace cuwhy::reason {

// All the judges below.
Findings judge(const Setup& setup);

void judge_architecture(const Setup& setup, Findings& findings);
void judge_builds(const Setup& setup, Findings& findings);
void judge_caffe_groups(const Setup& setup, Findings& findings);
void judge_devices(const Setup& setup, Findings& findings);
void judge_driver(const Setup& setup, Findings& findings);
void judge_image(const Setup& setup, Findings& findings);
void judge_known_bugs(const Setup& setup, Findings& findings);
void judge_memory(const Setup& setup, Findings& findings);

// Of what was measured.
void judge_binaries(const Setup& setup, Findings& findings);
void judge_gpu_state(const Setup& setup, Findings& findings);
void judge_jit_cache(const Setup& setup, Findings& findings);
void judge_loader(const Setup& setup, Findings& findings);
void judge_machine(const Setup& setup, Findings& findings);
void judge_packages(const Setup& setup, Findings& findings);
void judge_sources(const Setup& setup, Findings& findings);

// Forward compatibility, and with it many images' leave to run on older drivers, is not for these.
bool is_geforce(const Facts& facts);

}  // namespace cuwhy::reason
