#pragma once

#include <string>
#include <vector>

#include "model/fact.hpp"
#include "util/result.hpp"

namespace cuwhy::inspect {

// Where they were given, as facts and errors name it.
struct StandInSources {
    std::string gpus = "--gpu";
    std::string driver = "--driver";
};

// The facts, with the given GPUs and driver in place of the real ones. Either may be empty, and commas
// separate GPUs too.
Result<Facts> with_stand_ins(const Facts& facts, const std::vector<std::string>& lists_of_gpus,
                             const std::string& driver, const StandInSources& sources = {});

}  // namespace cuwhy::inspect
