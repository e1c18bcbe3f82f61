#include "reason/views.hpp"

#include <algorithm>

#include "compat/gpus.hpp"

namespace cuwhy::reason {

std::vector<Gpu> gpus_in(const Facts& facts) {
    std::vector<Gpu> gpus;
    for (const Fact* fact : facts.most_trusted("gpu.capability")) {
        const auto capability = ComputeCapability::parse(fact->value);
        const auto is_listed = [&](const Gpu& gpu) { return gpu.capability == capability; };
        if (!capability || std::any_of(gpus.begin(), gpus.end(), is_listed)) continue;
        std::string label = "this GPU";
        for (const Fact* name : facts.most_trusted("gpu.name")) {
            const auto model = compat::find_gpu(name->value);
            if (!model || model->capability != capability) continue;
            label = "the " + model->name;
            break;
        }
        gpus.push_back({*capability, label + " (" + capability->sm() + ")", fact});
    }
    return gpus;
}

const Fact* build_cuda(const Facts& facts) {
    const bool other_framework =
        facts.has("framework") && !facts.holds("framework=torch") && facts.has("runtime.version");
    const Fact* cuda = facts.has("torch.cuda") && !other_framework ? facts.best("torch.cuda")
                                                                   : facts.best("runtime.version");
    const auto version = cuda != nullptr ? Version::parse(cuda->value) : std::nullopt;
    return version && version->part(0) > 0 ? cuda : nullptr;
}

std::string build_label(const Facts& facts) {
    const Fact* cuda = build_cuda(facts);
    const std::string with_cuda = cuda != nullptr ? " with CUDA " + cuda->value : "";
    if (cuda == nullptr || cuda->name == "torch.cuda") {
        const auto torch = facts.version("torch.version");
        return (torch ? "PyTorch " + torch->str() : "this PyTorch build") + with_cuda;
    }
    const auto tensorflow = facts.version("tensorflow.version");
    return tensorflow ? "TensorFlow " + tensorflow->str() + with_cuda : "CUDA " + cuda->value;
}

}  // namespace cuwhy::reason
