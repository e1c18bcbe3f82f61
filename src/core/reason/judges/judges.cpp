#include "reason/judges/judges.hpp"

namespace cuwhy::reason {

Findings judge(const Setup& setup) {
    using Judge = void (*)(const Setup&, Findings&);
    const std::vector<Judge> judges{
        // Those that can name a file or setting come first, for `check` makes a cause's first finding its
        // headline.
        judge_machine,      judge_gpu_state,  judge_jit_cache,    judge_loader,   judge_packages,

        judge_architecture, judge_builds,     judge_caffe_groups, judge_devices,  judge_driver,
        judge_image,        judge_known_bugs, judge_memory,       judge_binaries, judge_sources,
    };
    Findings findings;
    for (const Judge one : judges) one(setup, findings);
    if (setup.phase == Phase::running)
        findings.push_back({"made-progress", "the job had been running on the GPU before it failed"});
    return findings;
}

}  // namespace cuwhy::reason
