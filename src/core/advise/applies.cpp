#include "advise/applies.hpp"

#include "names/cues.hpp"

namespace cuwhy::advise {
namespace {

bool writes_kernels(const Setup& setup) {
    const Culprit& culprit = setup.culprit;
    if (!culprit.application.empty()) return false;
    if (std::ranges::count(setup.cues, CueId("own-kernel")) > 0) return true;
    return culprit.stock().empty() && culprit.unknown_package.empty() &&
           !knowledge::is_kind(culprit.raised_by, knowledge::ProgramKind::framework);
}

}  // namespace

bool has(knowledge::Need need, const Setup& setup) {
    using enum knowledge::Need;
    const Platform& platform = setup.platform;
    const bool mac = platform.system == Platform::System::macos;
    switch (need) {
        case nvidia:
            return !platform.amd && !mac;
        case posix:
            return !platform.windows();
        case root:
            return !platform.slurm && !platform.windows() && !mac;
        case host:
            return !platform.slurm && !platform.colab;
        case linux_driver:
            return has(nvidia, setup) && has(root, setup) && has(host, setup) && !platform.jetson &&
                   !platform.wsl;
        case driver:
            return true;  // where it is not theirs, the fix becomes a request
        case wheels:
            return has(nvidia, setup) && !platform.jetson;
        case own_code:
            return setup.culprit.application.empty() || setup.culprit.has_users_frame;
        case own_kernels:
            return writes_kernels(setup);
    }
    return true;
}

}  // namespace cuwhy::advise
