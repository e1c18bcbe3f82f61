#include "render/memory_words.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy::render {

std::string in_units(std::int64_t bytes) {
    return format_bytes(static_cast<double>(bytes));
}

std::string headline_of(const MemoryUse& use) {
    using enum MemoryUse::Moment;
    const auto when = use.moment == out_of_memory
                          ? " when " + in_units(use.requested) + " more could not be had"
                      : use.moment == peak ? " at their peak"
                                           : "";
    return fmt::format("GPU {} in {}: tensors held {}{}", use.place.gpu.value_or(0),
                       base_name(use.place.member.empty() ? use.place.source : use.place.member),
                       in_units(use.held), when);
}

std::string amount_of(const MemoryUse::Holder& holder) {
    return fmt::format("{} in {} tensor{}{}", in_units(holder.bytes), holder.tensors,
                       holder.tensors == 1 ? "" : "s",
                       holder.growth > 0 ? ", " + in_units(holder.growth) + " more with each step" : "");
}

std::string line_of(const MemoryUse::Holder& holder) {
    return holder.frame ? in_short(*holder.frame) : "no Python line";
}

std::vector<std::pair<std::string, std::string>> remarks_on(const MemoryUse& use) {
    std::vector<std::pair<std::string, std::string>> remarks;
    remarks.emplace_back(
        "fragments",
        fmt::format("at the snapshot, {} of the {} reserved lay free between tensors; the largest free "
                    "block was {}",
                    in_units(use.fragmented), in_units(use.reserved), in_units(use.largest_free)));
    remarks.emplace_back(
        "growth", use.growth > 0
                      ? fmt::format("{} with each step, over {} steps", in_units(use.growth), use.steps)
                  : use.steps > 0       ? fmt::format("no steady growth over {} steps", use.steps)
                  : use.history.empty() ? "unknown, as the snapshot has no history"
                                        : "unknown, as the history shows no five steps of a model");
    const auto unplaced = std::ranges::find_if(use.holders, [](const auto& holder) { return !holder.frame; });
    if (unplaced != use.holders.end() && unplaced->bytes * 4 >= use.held)
        remarks.emplace_back("no line",
                             "the backward pass made those, or they are older than the call of "
                             "`torch.cuda.memory._record_memory_history()`");
    return remarks;
}

}  // namespace cuwhy::render
