#include "watch/witness/gpu_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy::watch {
namespace {

// A look can be seconds old, so only a card that was nearly full already says anything.
constexpr double kNearlyFull = 0.85;
constexpr double kMostlyTaken = 0.7;

double bytes_on(const Facts& facts, const FactName& name, int gpu) {
    for (const Fact* fact : facts.all(name)) {
        if (fact->place.gpu == gpu) return parse_bytes(fact->value).value_or(0);
    }
    return 0;
}

bool is_jobs_process(const Observations& seen, const Fact& process) {
    return seen.processes.contains(std::atoi(process.subject.c_str()));
}

// What is still in use, less the job's own stragglers.
double held_by_others(const Observations& seen, const Facts& after, int gpu) {
    double others = bytes_on(after, "gpu.memory.used", gpu);
    for (const Fact* process : after.all("gpu.process")) {
        if (process->place.gpu == gpu && is_jobs_process(seen, *process))
            others -= parse_bytes(process->value).value_or(0);
    }
    return std::max(0.0, others);
}

// The card that lost the most when the job left; failing that, the first that it could see.
std::optional<int> card_of_job(const Observations& seen, const Facts& after) {
    std::optional<int> card;
    double most = 100 * kMiB;
    for (const Fact* used : seen.gpus.all("gpu.memory.used")) {
        if (!used->place.gpu) continue;
        const double own =
            parse_bytes(used->value).value_or(0) - held_by_others(seen, after, *used->place.gpu);
        if (own <= most) continue;
        most = own;
        card = used->place.gpu;
    }
    if (card) return card;
    if (!after.has("env.CUDA_VISIBLE_DEVICES") || after.all("gpu.memory.total").size() == 1) return 0;
    const auto first = parse_integer(split(after.value("env.CUDA_VISIBLE_DEVICES"), ',')[0]);
    return first ? std::optional(static_cast<int>(*first)) : std::nullopt;
}

}  // namespace

void tell_of_gpu_memory(const Observations& seen, Facts& machine, Testimony& testimony) {
    const Facts after = std::exchange(machine, {});
    const auto card = card_of_job(seen, after);
    // An allocator's own message is of the very moment, and a measured fact would outrank it.
    const bool told_by_job =
        testimony.evidence.facts.has("memory.requested") && testimony.evidence.facts.has("gpu.memory.total");
    for (const Fact& fact : after) {
        const bool is_of_card = !fact.place.gpu || fact.place.gpu == card;
        if (fact.name == "gpu.memory.used" || fact.name == "gpu.memory.free") continue;
        if (fact.name == "gpu.memory.total" && (told_by_job || !is_of_card)) continue;
        if (fact.name == "gpu.process" && (!is_of_card || is_jobs_process(seen, fact))) continue;
        machine.add(fact);
    }
    const double total = card ? bytes_on(after, "gpu.memory.total", *card) : 0;
    if (total == 0) return;

    const double others = held_by_others(seen, after, *card);
    const double used = bytes_on(seen.gpus, "gpu.memory.used", *card);
    std::vector<std::string> holders;
    for (const Fact* process : (seen.gpus.empty() ? after : seen.gpus).all("gpu.process")) {
        if (process->place.gpu != card) continue;
        holders.push_back(fmt::format("{}{} held {}", process->subject,
                                      is_jobs_process(seen, *process) ? ", of this job," : "",
                                      process->value));
    }
    if (!holders.empty())
        testimony.evidence.notes.push_back(fmt::format("of GPU {}'s {} near the end, process {}", *card,
                                                       format_bytes(total), join(holders, "; ")));

    if (told_by_job) return;
    if (used > kNearlyFull * total && used > others) {
        testimony.add_fact("memory.process", format_bytes(used - others));
        testimony.add_fact("gpu.memory.free", format_bytes(total - used));
    } else if (others > kMostlyTaken * total) {
        testimony.add_fact("gpu.memory.used", format_bytes(others));
    }
}

}  // namespace cuwhy::watch
