#include "render/memory_words.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy::render {

std::string headline_of(const MemoryUse& use) {
    using enum MemoryUse::Moment;
    const auto when = use.moment == out_of_memory
                          ? " when " + format_bytes(use.requested) + " more could not be had"
                      : use.moment == peak ? " at their peak"
                                           : "";
    return fmt::format("GPU {} in {}: tensors held {}{}", use.place.gpu.value_or(0),
                       base_name(use.place.file()), format_bytes(use.held), when);
}

std::string amount_of(const MemoryUse::Holder& holder) {
    return fmt::format("{} in {} tensor{}{}", format_bytes(holder.bytes), holder.tensors,
                       holder.tensors == 1 ? "" : "s",
                       holder.growth > 0 ? ", " + format_bytes(holder.growth) + " more with each step" : "");
}

std::string line_of(const MemoryUse::Holder& holder) {
    return holder.frame ? in_short(*holder.frame) : "no Python line";
}

std::vector<std::pair<std::string, std::string>> remarks_on(const MemoryUse& use) {
    std::vector<std::pair<std::string, std::string>> remarks;
    remarks.emplace_back(
        "reserved",
        fmt::format("{} at the snapshot: {} in tensors, {} in fragments between them, and {} "
                    "cached; the largest free block is {}",
                    format_bytes(use.reserved), format_bytes(use.allocated), format_bytes(use.fragmented),
                    format_bytes(use.cached()), format_bytes(use.largest_free)));
    remarks.emplace_back(
        "growth", use.growth > 0
                      ? fmt::format("{} with each step, over {} steps", format_bytes(use.growth), use.steps)
                  : use.steps > 0       ? fmt::format("no steady growth over {} steps", use.steps)
                  : use.history.empty() ? "unknown, as the snapshot has no history"
                                        : "unknown, as the history shows no five steps of a model");
    const auto unplaced = std::ranges::find_if(use.holders, [](const auto& holder) { return !holder.frame; });
    if (unplaced == use.holders.end() || unplaced->bytes * 4 < use.held) return remarks;
    const std::string recording = "`torch.cuda.memory._record_memory_history()`";
    remarks.emplace_back(
        "no line", use.holders.size() == 1
                       ? "to have the lines, call " + recording + " before the model is made"
                       : "the backward pass made those, or they are older than the call of " + recording);
    return remarks;
}

}  // namespace cuwhy::render
