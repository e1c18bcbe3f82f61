// GPU memory, and Caffe's handles.
#include <algorithm>

#include "advise/needs.hpp"
#include "advise/prescribe/prescribers.hpp"
#include "advise/terminal.hpp"
#include "compat/traits.hpp"
#include "util/byte_size.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {

Fixes memory_holders(const Setup& setup) {
    constexpr std::size_t kMostNamed = 5;
    static const Pattern process_id(R"(\b\d{1,8}\b)");
    auto holders = setup.facts.all("gpu.process");
    if (holders.empty()) return {};
    const auto size_of = [](const Fact* holder) { return parse_bytes(holder->value).value_or(0); };
    std::stable_sort(holders.begin(), holders.end(),
                     [&](const Fact* a, const Fact* b) { return size_of(a) > size_of(b); });

    std::vector<std::string> lines;
    std::vector<std::string> ids;
    for (const Fact* holder : holders) {
        const Fact* owner = setup.facts.best("gpu.process.owner", holder->subject);
        const auto line = "process " + holder->subject + (owner != nullptr ? " of " + owner->value : "") +
                          " holds " + holder->value;
        if (std::find(lines.begin(), lines.end(), line) != lines.end()) continue;
        lines.push_back(line);
        if (const auto id = process_id.search(holder->subject); id && lines.size() <= kMostNamed)
            ids.emplace_back((*id)[0]);
    }
    if (const auto count = lines.size(); count > kMostNamed) {
        lines.resize(kMostNamed);
        lines.push_back("and " + std::to_string(count - kMostNamed) + " more");
    }
    const std::string lister =
        setup.platform.windows() ? "Get-Process -Id " : "ps -o pid,user,etime,args -p ";
    return {{.title = "end what is yours and no longer needed, or ask its owner",
             .command = ids.empty() ? "" : lister + join(ids, ","),
             .note = "On the GPU, " + join(lines, "; ") + ".",
             .safety = Safety::manual}};
}

Fixes fragmentation(const Setup& setup) {
    const auto reserved = setup.facts.bytes("memory.reserved");
    const auto allocated = setup.facts.bytes("memory.allocated");
    const auto requested = setup.facts.bytes("memory.requested");
    if (!reserved || !allocated || !requested) return {};
    // Less than this is gone again a few allocations later.
    const double unused = *reserved - *allocated;
    if (unused < *requested || unused < 0.1 * *reserved) return {};
    const auto torch = setup.facts.version("torch.version");
    const bool expandable =
        (!torch || compat::has_trait("torch-has-expandable-segments", *torch)) && !setup.platform.windows();
    const std::string setting = expandable ? "expandable_segments:True" : "max_split_size_mb:128";
    const bool too_old = torch && !compat::has_trait("torch-has-max-split-size", *torch);
    if (too_old || contains(setup.facts.value("env.PYTORCH_CUDA_ALLOC_CONF"), setting)) return {};
    return {{.title = "let PyTorch use the " + format_bytes(unused) + " that it holds in fragments",
             .command = Terminal(setup).set("PYTORCH_CUDA_ALLOC_CONF", setting),
             .safety = Safety::review}};
}

Fixes caffe_engine(const Setup& setup) {
    constexpr std::size_t kMostNamed = 8;
    const Terminal terminal(setup);
    std::vector<std::string> models;
    for (const Fact* model : setup.facts.all("caffe.model")) {
        const Fact* handles = setup.facts.best("caffe.handles", model->value);
        const auto word = terminal.quote(model->value);
        const bool listed = std::find(models.begin(), models.end(), word) != models.end();
        if (!listed && fit_for_command(model->value) && (handles == nullptr || handles->value != "0"))
            models.push_back(word);
    }
    if (models.empty() || models.size() > kMostNamed) return {};
    return {
        {.title = "set engine: CAFFE on the convolutions with many groups",
         .command = "cuwhy fix " + join(models, " "),
         .note = "No rebuild is needed; those layers run slower. `cuwhy about engine` explains the setting.",
         .safety = Safety::safe}};
}

}  // namespace cuwhy::advise
