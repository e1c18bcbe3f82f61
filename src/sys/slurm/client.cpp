#include "slurm/client.hpp"

#include "util/text.hpp"

namespace cuwhy::slurm {

Result<std::string> ask_slurm(std::vector<std::string> arguments, const host::Host& host,
                              std::chrono::milliseconds limit) {
    const std::string program = arguments.front();
    if (!host.which(program)) return Error{program + " is not on PATH, so Slurm cannot be asked"};
    auto outcome = host.run({std::move(arguments), {{"SLURM_TIME_FORMAT", "%s"}}, limit});
    if (!outcome) return outcome.error();
    if (outcome->timed_out) return Error{program + " did not answer in time; is Slurm's controller up?"};
    if (outcome->status == 0) return std::move(outcome->out);
    const auto lines = words(outcome->err.empty() ? outcome->out : outcome->err, "\n");
    return Error{program + ": " + std::string(lines.empty() ? "failed" : trim(lines.back()))};
}

}  // namespace cuwhy::slurm
