#pragma once

#include "reason/finding.hpp"
#include "setup/setup.hpp"

// One topic a file. A judge sees only the setup, wherever its facts came from.
namespace cuwhy::reason {

// All the judges below.
Findings judge(const Setup& setup);

void judge_architecture(const Setup& setup, Findings& findings);
void judge_arm(const Setup& setup, Findings& findings);
void judge_builds(const Setup& setup, Findings& findings);
void judge_caffe_groups(const Setup& setup, Findings& findings);
void judge_devices(const Setup& setup, Findings& findings);
void judge_driver(const Setup& setup, Findings& findings);
void judge_image(const Setup& setup, Findings& findings);
void judge_known_bugs(const Setup& setup, Findings& findings);
void judge_memory(const Setup& setup, Findings& findings);

// Of what was measured.
void judge_binaries(const Setup& setup, Findings& findings);
void judge_fabric(const Setup& setup, Findings& findings);
void judge_gpu_state(const Setup& setup, Findings& findings);
void judge_hardware(const Setup& setup, Findings& findings);
void judge_jit_cache(const Setup& setup, Findings& findings);
void judge_links(const Setup& setup, Findings& findings);
void judge_loader(const Setup& setup, Findings& findings);
void judge_machine(const Setup& setup, Findings& findings);
void judge_openmp(const Setup& setup, Findings& findings);
void judge_packages(const Setup& setup, Findings& findings);
void judge_pods(const Setup& setup, Findings& findings);
void judge_sources(const Setup& setup, Findings& findings);

// Forward compatibility, and with it many images' leave to run on older drivers, is not for these.
bool is_geforce(const Facts& facts);
// Such cards sit in any slot and any case, where narrow links and heat are ordinary.
bool is_desktop_card(std::string_view name);
// Of the fact `device.access`: whether it is of one GPU, as /dev/nvidia0 is, and this process can open it.
bool is_an_open_card(const Fact* device);
// How many GPUs the kernel module holds, and NVML does not list.
std::int64_t unstarted_gpus(const Facts& facts);
// Whether a slow GPU or a broken link could explain the failure, if there is one.
bool slowness_could_matter(const Setup& setup);
// Of the fact `rdma.errors`, which healthy ports have a few of.
bool is_many_port_errors(const Fact& errors);

// Whether the GPU at that PCI address is outside this job's or container's share of the machine.
bool is_a_neighbours(const Setup& setup, std::string_view address);
// "GPU 3", or "a GPU" for a fact that names none.
std::string gpu_number(const Fact& fact);
const Fact* of_same_gpu(const Facts& facts, const FactName& name, const Fact& other);

// Why Windows offers none of its NVIDIA adapters, if Device Manager tells.
std::optional<Finding> judge_adapters(const Facts& facts);

}  // namespace cuwhy::reason
