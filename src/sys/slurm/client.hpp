#pragma once

#include "host/host.hpp"

namespace cuwhy::slurm {

// What one of Slurm's query commands prints, with times as seconds since 1970. Errors name the command.
Result<std::string> ask_slurm(std::vector<std::string> arguments, const host::Host& host,
                              std::chrono::milliseconds limit = std::chrono::seconds(20));

}  // namespace cuwhy::slurm
