#pragma once

#include "model/fact.hpp"

namespace cuwhy::inspect {

// Applies CUDA_VISIBLE_DEVICES to the measured GPUs: notes how many it leaves, and turns the name of
// each other one into `gpu.hidden`, so that no judge holds a GPU against a job that will not use it.
Facts with_visibility(const Facts& facts);

}  // namespace cuwhy::inspect
