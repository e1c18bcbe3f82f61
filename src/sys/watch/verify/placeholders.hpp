#pragma once

#include "host/host.hpp"
#include "model/fact.hpp"

namespace cuwhy::watch {

// What {NAME} stands for in an experiment's values; docs/run.md lists the names.
struct Placeholders {
    const host::Host& host;  // with the job's variables
    const Facts& machine;    // as it is after the job
    std::string empty_folder;

    // Nothing if the experiment cannot be made here.
    std::optional<std::string> value(std::string_view name) const;
};

}  // namespace cuwhy::watch
