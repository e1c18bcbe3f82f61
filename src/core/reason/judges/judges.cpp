#include "reason/judges/judges.hpp"

namespace cuwhy::reason {

Findings judge(const Facts& facts) {
    using Judge = void (*)(const Facts&, Findings&);
    const std::vector<Judge> judges{
        // Those that can name a file or setting come first, for `check` makes a cause's first finding its
        // headline.
        judge_machine,      judge_gpu_state, judge_jit_cache,    judge_loader,  judge_packages,

        judge_architecture, judge_builds,    judge_caffe_groups, judge_devices, judge_driver,
        judge_known_bugs,   judge_memory,    judge_binaries,
    };
    Findings findings;
    for (const Judge one : judges) one(facts, findings);
    return findings;
}

}  // namespace cuwhy::reason
