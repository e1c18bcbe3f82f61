#pragma once

#include "model/fact.hpp"

namespace cuwhy {

// Works out `model.parameters`, `model.bits` and `model.size` from a name such as Qwen2-72B-AWQ, where the
// program did not print them.
void infer_model_size(Facts& facts);

// Over how many GPUs one copy of the model is split.
double gpus_in_use(const Facts& facts);

// A fact's value as a number above 0.
std::optional<double> number_in(const Facts& facts, const FactName& name);

}  // namespace cuwhy
