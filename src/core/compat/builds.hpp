#pragma once

#include <span>
#include <vector>

#include "compat/cpu.hpp"
#include "compat/kernels.hpp"
#include "knowledge/tables.hpp"
#include "model/version.hpp"

// The frameworks' official builds.
namespace cuwhy::compat {

// Oldest release first.
std::span<const knowledge::TorchBuildsRow> torch_table(Cpu cpu);
// Every CUDA flavour of a release; 2.5 stands for all of 2.5.x.
std::vector<const knowledge::TorchBuildsRow*> torch_builds(const Version& torch, Cpu cpu);
const knowledge::TorchBuildsRow* torch_build(const Version& torch, const Version& cuda, Cpu cpu);
// What a plain `pip install` brings on Linux; null if that has no CUDA.
const knowledge::TorchBuildsRow* default_torch_build(const Version& torch, Cpu cpu);
const knowledge::TensorflowBuildsRow* tensorflow_build(const Version& tensorflow);

template <typename Row>
KernelSet kernels_of(const Row& build) {
    return KernelSet::from_columns(build.sass.text(), build.ptx.text());
}

// The CUDA version in a tag such as "2.5.1+cu124", "py3.8_cuda11.3_cudnn8" or "cuda90py36".
std::optional<Version> cuda_of_tag(std::string_view text);

}  // namespace cuwhy::compat
