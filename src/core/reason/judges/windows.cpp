// What only Windows shows: Device Manager's verdicts, and copies of OpenMP.
#include <fmt/core.h>

#include "reason/judges/judges.hpp"

namespace cuwhy::reason {
namespace {

Finding stopped_adapter(const Fact& problem) {
    Finding finding{"adapter-stopped", {}, {problem}, "driver-missing", Confidence::likely};
    if (problem.value == "22") {
        finding.statement = "the " + problem.subject + " is disabled in Device Manager";
    } else if (problem.value == "28") {
        finding.statement = "Windows has no driver for the " + problem.subject;
    } else {
        finding.statement =
            fmt::format("Windows has stopped the {}, with problem code {}", problem.subject, problem.value);
    }
    return finding;
}

}  // namespace

std::optional<Finding> judge_adapters(const Facts& facts) {
    if (facts.has("pci.gpu") || (facts.holds("nvml.status=ok") && !facts.holds("gpu.count=0")))
        return std::nullopt;
    if (const Fact* problem = facts.best("pci.problem")) return stopped_adapter(*problem);
    const Fact* absent = facts.best("pci.absent_gpu");
    if (absent == nullptr) return std::nullopt;
    return Finding{"adapter-absent", "the " + absent->value + " is switched off, or has been taken out",
                   support_of({absent, facts.best("pci.other_gpu")}), "no-gpu", Confidence::likely};
}

void judge_openmp(const Setup& setup, Findings& findings) {
    // Two wheels' copies often get along, as the later takes the one that is loaded. conda's MKL insists on
    // its own.
    const Fact* mkl = setup.measured.with("library.openmp", "mkl");
    const Fact* torch = setup.measured.with("library.openmp", "torch");
    if (mkl == nullptr || torch == nullptr) return;
    findings.push_back({"two-openmp-runtimes",
                        "PyTorch and conda's NumPy each have a copy of OpenMP, and a program that starts "
                        "both ends with \"OMP: Error #15\"",
                        support_of({torch, mkl}), "library-conflict", Confidence::possible});
}

}  // namespace cuwhy::reason
