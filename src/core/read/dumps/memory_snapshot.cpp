// The keys are those that the documentation of torch.cuda.memory._snapshot lists.
#include "read/dumps/memory_snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "names/signatures.hpp"
#include "read/dumps/memory_history.hpp"
#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

using formats::Value;

constexpr std::size_t kMostGpus = 64;
constexpr std::size_t kMostBlocks = 4'000'000;

struct Gpu {
    MemoryUse use;
    MemoryHistory history;
};

void add_segment(Value segment, Gpu& gpu) {
    MemoryUse& use = gpu.use;
    use.reserved += size_in(segment["total_size"]);
    auto address = static_cast<std::uint64_t>(segment["address"].integer());
    std::int64_t free = 0;
    bool is_in_use = false;
    for (const auto block : segment["blocks"]) {
        const auto size = size_in(block["size"]);
        if (block["state"].text() == "inactive") {
            free += size;
            use.largest_free = std::max(use.largest_free, size);
        } else {
            is_in_use = true;
            use.allocated += size;
            // Before PyTorch 2.1, a block has its frames in a list of its uses.
            const auto frames = block["frames"].exists() ? block["frames"] : block["history"].at(0)["frames"];
            gpu.history.add_tensor(static_cast<std::int64_t>(address), size_in(block["requested_size"], size),
                                   frames);
        }
        address += size;
    }
    // An expandable segment gives back any page that is free.
    if (is_in_use && segment["is_expandable"].integer() == 0) use.fragmented += free;
}

void add_findings(const MemoryUse& use, Evidence& evidence) {
    const auto& grower = std::ranges::max_element(use.holders, {}, &MemoryUse::Holder::growth);
    if (use.growth > 0 && grower != use.holders.end() && grower->frame) {
        const auto where = fmt::format("{}:{}", base_name(grower->frame->file), grower->frame->line);
        evidence.facts.add({"snapshot.growth", format_bytes(use.growth), Origin::printed, {}, use.place});
        evidence.facts.add({"snapshot.grower", where, Origin::printed, {}, use.place});
    }
    if (use.moment != MemoryUse::Moment::out_of_memory) return;
    evidence.symptoms.push_back(
        {.signature = "torch-snapshot-out-of-memory",
         .place = use.place,
         .text = fmt::format("the history ends in a failed allocation of {}", format_bytes(use.requested)),
         .form = Symptom::Form::raised});
    const auto add = [&](FactName name, std::int64_t bytes) {
        evidence.facts.add({std::move(name), std::to_string(bytes), Origin::printed, {}, use.place});
    };
    add("memory.requested", use.requested);
    add("memory.allocated", use.held);
    add("memory.reserved", use.reserved);
}

}  // namespace

Evidence read_memory_snapshot(Value snapshot, const Place& place) {
    std::map<std::size_t, Gpu> gpus;
    std::size_t blocks = 0;
    Evidence evidence;
    for (const auto segment : snapshot["segments"]) {
        const auto device = static_cast<std::size_t>(segment["device"].integer());
        blocks += segment["blocks"].size() + 1;
        if (blocks > kMostBlocks)
            return {.warnings = {"it lists more than 4 million blocks, and was not read"}};
        if (device < kMostGpus) add_segment(segment, gpus[device]);
    }
    const auto traces = snapshot["device_traces"];
    std::set<std::uint32_t> seen;
    for (std::size_t device = 0; device < std::min(traces.size(), kMostGpus); ++device) {
        if (traces.at(device).size() > 0 && seen.insert(traces.at(device).identity()).second)
            gpus[device].history.add_events(traces.at(device));
    }
    for (auto& [device, gpu] : gpus) {
        gpu.use.place = place;
        gpu.use.place.gpu = static_cast<int>(device);
        gpu.history.describe(gpu.use);
        if (gpu.use.reserved == 0 && gpu.use.held == 0 && gpu.use.requested == 0) continue;
        add_findings(gpu.use, evidence);
        evidence.memory.push_back(std::move(gpu.use));
    }
    if (evidence.memory.empty())
        evidence.notes.push_back(place.source + " is a memory snapshot in which PyTorch holds no GPU memory");
    return evidence;
}

}  // namespace cuwhy::read
