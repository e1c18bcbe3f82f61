#include "advise/room.hpp"

#include <fmt/core.h>

#include <cmath>

#include "setup/model_size.hpp"
#include "util/byte_size.hpp"

namespace cuwhy::advise {
namespace {

// The rest of a card goes to the context, the activations and a cache that is worth having.
constexpr double kShareForWeights = 0.8;

using Number = std::optional<double>;

double power_of_two_within(double number) {
    return std::exp2(std::floor(std::log2(number)));
}

double stages(const Facts& facts) {
    return number_in(facts, "job.pipeline_parallel").value_or(1);
}

Number card_size(const Facts& facts) {
    const auto size = facts.bytes("gpu.memory.total");
    return size > 0 ? size : std::nullopt;
}

// Attention heads have to divide among the GPUs, and a power of two nearly always does.
Number cards_for_weights(const Facts& facts) {
    const auto weights = facts.bytes("model.size");
    const auto card = card_size(facts);
    if (!weights || !card) return std::nullopt;
    const double gpus = std::exp2(std::ceil(std::log2(*weights / (*card * kShareForWeights))));
    return gpus > gpus_in_use(facts) && stages(facts) == 1 ? Number(gpus) : std::nullopt;
}

Number gpus_for_weights(const Facts& facts) {
    const auto gpus = cards_for_weights(facts);
    return gpus <= number_in(facts, "gpu.count") ? gpus : std::nullopt;
}

Number all_gpus(const Facts& facts) {
    const double gpus = power_of_two_within(number_in(facts, "gpu.count").value_or(1));
    const bool too_few = facts.bytes("model.size") > gpus * card_size(facts).value_or(HUGE_VAL);
    return gpus > gpus_in_use(facts) && stages(facts) == 1 && !too_few ? Number(gpus) : std::nullopt;
}

Number bits_that_fit(const Facts& facts) {
    // Scales, and layers that stay wide.
    constexpr double kOverhead = 1.1;
    const auto weights = facts.bytes("model.size");
    const auto bits = number_in(facts, "model.bits");
    const double room = card_size(facts).value_or(0) * gpus_in_use(facts) * kShareForWeights;
    if (!weights || !bits || *weights <= room) return std::nullopt;
    for (const double fewer : {8, 4}) {
        if (fewer < *bits && *weights * fewer / *bits * kOverhead <= room) return fewer;
    }
    return std::nullopt;
}

Number context_that_fits(const Facts& facts) {
    constexpr double kStep = 256;
    constexpr double kShortestOfUse = 1024;
    const auto fits = number_in(facts, "model.context_fits");
    const double tokens = fits ? *fits * 0.97 : number_in(facts, "model.context").value_or(0) / 4;
    return tokens >= kShortestOfUse ? Number(std::floor(tokens / kStep) * kStep) : std::nullopt;
}

Number layers_that_fit(const Facts& facts) {
    constexpr double kWorkingRoom = 1.2 * kGiB;
    const auto layers = number_in(facts, "model.layers");
    const auto weights = facts.bytes("model.size");
    const auto card = facts.has("gpu.memory.free") ? facts.bytes("gpu.memory.free") : card_size(facts);
    if (!layers || !(weights > 0) || !card) return std::nullopt;
    const double room = (*card - kWorkingRoom) * number_in(facts, "gpu.count").value_or(1);
    const double fit = std::floor(*layers * room / (*weights + facts.bytes("model.cache_size").value_or(0)));
    const double now = std::min(*layers, number_in(facts, "model.gpu_layers").value_or(*layers));
    return fit >= 1 && fit < now ? Number(fit) : std::nullopt;
}

Number free_share(const Facts& facts) {
    const auto free = facts.bytes("gpu.memory.free");
    const auto card = card_size(facts);
    if (!free || !card) return std::nullopt;
    const double share = std::floor((*free / *card - 0.02) * 20) / 20;
    const bool holds_weights = share * *card * gpus_in_use(facts) > facts.bytes("model.size").value_or(0);
    return share >= 0.1 && share < 1 && holds_weights ? Number(share) : std::nullopt;
}

Number half_batch(const Facts& facts) {
    const double half = std::floor(number_in(facts, "job.batch_size").value_or(0) / 2);
    return half >= 1 ? Number(half) : std::nullopt;
}

}  // namespace

std::optional<std::string> needed_to_fit(std::string_view name, const Setup& setup) {
    constexpr std::pair<std::string_view, Number (*)(const Facts&)> kSums[] = {
        {"needed.cards", cards_for_weights},   {"needed.gpus", gpus_for_weights},
        {"needed.all_gpus", all_gpus},         {"needed.bits", bits_that_fit},
        {"needed.context", context_that_fits}, {"needed.gpu_layers", layers_that_fit},
        {"needed.free_share", free_share},     {"needed.batch", half_batch}};
    for (const auto& [known, work_out] : kSums) {
        if (const auto number = known == name ? work_out(setup.facts) : std::nullopt)
            return fmt::format("{:.8g}", *number);
    }
    return std::nullopt;
}

}  // namespace cuwhy::advise
