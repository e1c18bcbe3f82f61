#include "reason/judges/judges.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {

void judge_caffe_groups(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.facts;
    // Fewer are no more than an ordinary network makes. Never certain: Caffe may be built without cuDNN.
    constexpr std::int64_t kManyHandles = 48;
    for (const Fact* layers : facts.all("caffe.grouped_layers")) {
        const Fact* handles = facts.best("caffe.handles", layers->subject);
        const auto count = handles != nullptr ? parse_integer(handles->value).value_or(0) : 0;
        if (count == 0) continue;
        findings.push_back({"caffe-model-has-many-groups",
                            layers->value + (layers->value == "1" ? " convolution" : " convolutions") +
                                " with many groups in " + std::string(base_name(layers->subject)) +
                                " would create " + handles->value + " cuDNN handles",
                            support_of({layers}), "caffe-grouped-convolution",
                            count >= kManyHandles ? Confidence::likely : Confidence::possible});
    }
}

}  // namespace cuwhy::reason
