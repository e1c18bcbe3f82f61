// Who holds the GPU's memory: the arithmetic of an allocator's message, or of nvidia-smi's table.
#include <fmt/core.h>

#include <algorithm>

#include "reason/judges/judges.hpp"
#include "setup/model_size.hpp"
#include "util/byte_size.hpp"

namespace cuwhy::reason {
namespace {

// What a process needs beside its tensors: the context and the libraries' kernels.
constexpr double kContextSize = 1.2 * kGiB;
constexpr double kAbsurdRequest = 2048 * kGiB;

bool judge_allocation(const Facts& facts, Findings& findings) {
    const Fact* own_fact =
        facts.has("memory.process") ? facts.best("memory.process") : facts.best("memory.reserved");
    const auto total = facts.bytes("gpu.memory.total");
    const auto free = facts.bytes("gpu.memory.free");
    const auto requested = facts.bytes("memory.requested");
    const auto support = support_of({facts.best("gpu.memory.total"), facts.best("gpu.memory.free"), own_fact,
                                     facts.best("memory.requested")});
    if (requested && *requested >= kAbsurdRequest) {
        findings.push_back(
            {"request-is-absurd",
             fmt::format("no tensor is meant to take {}: its size is garbage", format_bytes(*requested)),
             support_of({facts.best("memory.requested")})});
        return true;
    }
    if (requested && total && *requested > *total) {
        findings.push_back({"job-fills-card",
                            fmt::format("the job asks for {} at once, on a card of {}",
                                        format_bytes(*requested), format_bytes(*total)),
                            support});
        return true;
    }
    const auto own = own_fact != nullptr ? parse_bytes(own_fact->value) : std::nullopt;
    if (!own || !total) return false;
    const double overhead = own_fact->name == "memory.process" ? 0.3 * kGiB : kContextSize;
    const double wanted = *own + requested.value_or(0);
    // Without the free figure, a small share of the card is only a suspicion.
    const double others = *total - free.value_or(0) - *own - overhead;
    const auto holds = fmt::format("the job holds {} of {}", format_bytes(*own), format_bytes(*total));
    const auto asks = requested ? " and asks for " + format_bytes(*requested) + " more" : "";
    if (free && requested && *free > 2 * *requested + kGiB && *free > 0.25 * *total) {
        findings.push_back({"allocation-fails-with-room",
                            fmt::format("{} could not be had although {} is free", format_bytes(*requested),
                                        format_bytes(*free)),
                            support});
    } else if (others > 0.3 * *total && wanted + overhead < 0.8 * *total) {
        findings.push_back({free ? FindingId("others-hold-card") : "job-holds-little",
                            free ? fmt::format("{}, and only {} is free: something else holds the rest",
                                               holds, format_bytes(*free))
                                 : holds,
                            support});
    } else if (others < 0.15 * *total || wanted + overhead > *total) {
        findings.push_back({"job-fills-card", holds + asks, support});
    }
    return true;
}

struct Card {
    double total;
    double used;
    std::vector<Fact> support;
};

std::vector<Card> cards_in(const Facts& facts) {
    std::vector<Card> cards;
    for (const Fact& fact : facts) {
        if (fact.name != "gpu.memory.used" && fact.name != "gpu.memory.free") continue;
        const Fact* total = facts.best("gpu.memory.total");
        for (const Fact* other : facts.all("gpu.memory.total")) {
            if (other->place.gpu == fact.place.gpu && other->place.line == fact.place.line) total = other;
        }
        const double size = total != nullptr ? parse_bytes(total->value).value_or(0) : 0;
        const auto bytes = parse_bytes(fact.value);
        if (!bytes || size <= 0) continue;
        cards.push_back(
            {size, fact.name == "gpu.memory.used" ? *bytes : size - *bytes, support_of({&fact, total})});
    }
    return cards;
}

void judge_occupancy(const Facts& facts, Findings& findings) {
    const auto cards = cards_in(facts);
    if (cards.empty()) return;
    const auto& fullest = *std::max_element(cards.begin(), cards.end(), [](const Card& a, const Card& b) {
        return a.used / a.total < b.used / b.total;
    });
    const auto usage =
        fmt::format("{} of {} is in use", format_bytes(fullest.used), format_bytes(fullest.total));
    if (fullest.used > 0.7 * fullest.total)
        findings.push_back({"card-is-full", "the card is almost full: " + usage, fullest.support});
    if (fullest.used < 0.2 * fullest.total)
        findings.push_back({"card-is-idle", "the card is almost idle: " + usage, fullest.support});
}

void judge_model(const Facts& facts, Findings& findings) {
    const auto weights = facts.bytes("model.size");
    const auto card = facts.bytes("gpu.memory.total");
    const double gpus = gpus_in_use(facts);
    // Other programs spread a model over the GPUs, or leave part of it on the host, without saying so.
    if (!weights || !card || !facts.has("job.tensor_parallel") || *weights <= *card * gpus) return;
    findings.push_back({"weights-exceed-cards",
                        fmt::format("the weights need about {}, and {} {}", format_bytes(*weights),
                                    gpus > 1 ? fmt::format("the {:g} GPUs in use have", gpus) : "one GPU has",
                                    format_bytes(*card * gpus)),
                        support_of({facts.best("model.size"), facts.best("gpu.memory.total")})});
}

}  // namespace

void judge_memory(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.facts;
    if (!judge_allocation(facts, findings)) judge_occupancy(facts, findings);
    judge_model(facts, findings);
    if (const auto total = facts.bytes("gpu.memory.total"); total && *total <= 4.1 * kGiB) {
        findings.push_back({"card-is-small", "the card has only " + format_bytes(*total),
                            support_of({facts.best("gpu.memory.total")})});
    }
}

}  // namespace cuwhy::reason
