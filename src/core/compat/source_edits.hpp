#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compat/kernels.hpp"
#include "knowledge/tables.hpp"
#include "model/fact.hpp"

// What has to change in a project's sources, going by their `source.` facts.
namespace cuwhy::compat {

struct Toolchain {
    std::optional<Version> torch;
    Version cuda;
    ComputeCapability gpu;
};

struct Edit {
    enum class Reason { removed, rejected_architecture, missing_architecture };

    Fact line;
    Reason reason = Reason::removed;
    std::string what;                    // "AT_CHECK, which PyTorch 2.8.0 no longer takes"
    std::optional<std::string> becomes;  // the whole line; absent if it takes a person
    std::string advice;
};

// At most one for each line.
std::vector<Edit> edits_for(const Facts& facts, const Toolchain& toolchain);

// The toolchain that `source.torch` and `source.cuda` name, for the newest of the GPUs.
std::optional<Toolchain> planned_toolchain(const Facts& facts, const std::vector<ComputeCapability>& gpus);

// The edits that the newest PyTorch would need, where the project's pins let an installer take it.
std::vector<Edit> edits_for_newest_torch(const Facts& facts, const Toolchain& planned);

// All that a build file's lists name.
KernelSet listed_in(const Facts& facts, const std::string& file);

}  // namespace cuwhy::compat
