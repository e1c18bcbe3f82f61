// The driver against the build's CUDA.
#include <fmt/core.h>

#include "compat/cuda.hpp"
#include "reason/judges/judges.hpp"

namespace cuwhy::reason {
namespace {

void judge_module_version(const Facts& facts, Findings& findings) {
    const auto libraries = facts.version("driver.version");
    const auto module = facts.version("driver.kernel_version");
    // What was measured on the machine is judged there, with its forward-compatibility packages in view.
    if (!libraries || !module || facts.best("driver.kernel_version")->origin != Origin::printed ||
        libraries->size() < 2)
        return;
    auto support = support_of({facts.best("driver.version"), facts.best("driver.kernel_version")});
    if (libraries->within(*module) || module->within(*libraries)) {
        findings.push_back({"driver-parts-agree",
                            "the driver's libraries and its kernel module are both " + module->str(),
                            support});
    } else if (support[0].origin == Origin::printed) {
        findings.push_back({"driver-parts-differ",
                            fmt::format("the driver's libraries are {}, but the loaded kernel module is {}",
                                        support[0].value, support[1].value),
                            support, "driver-library-mismatch", Confidence::likely});
    }
}

}  // namespace

void judge_driver(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.facts;
    judge_module_version(facts, findings);
    const Fact* driver = setup.driver.cuda;
    const auto ceiling = facts.version("driver.cuda");
    if (!ceiling) return;
    if (ceiling->part(0) == 0) {
        findings.push_back(
            {"runtime-sees-no-driver", "the CUDA runtime finds no driver at all", support_of({driver})});
        return;
    }
    if (driver->firm())
        findings.push_back({"driver-answers", "a driver is installed, and answers", support_of({driver})});
    const Fact* cuda = setup.stack.cuda;
    if (cuda == nullptr) return;
    const auto needed = *Version::parse(cuda->value);
    const auto support = support_of({cuda, driver});
    const auto both =
        fmt::format("the driver implements CUDA {}, and the program uses {}", ceiling->str(), needed.str());
    switch (compat::driver_fit(*ceiling, needed)) {
        case compat::DriverFit::too_old:
            findings.push_back({"driver-below-runtime",
                                fmt::format("the driver implements CUDA up to {}, too old for {}",
                                            ceiling->str(), setup.stack.label()),
                                support, "driver-too-old",
                                setup.stack.cuda_is_guessed ? Confidence::possible : Confidence::certain});
            if (facts.has("image.compat") && !is_geforce(facts)) {
                findings.back().at_most = Confidence::possible;
                findings.back().detail =
                    "on a data-centre GPU, the image's forward-compatibility libraries may serve";
            }
            break;
        case compat::DriverFit::minor_version:
            findings.push_back({"driver-a-minor-behind", both, support});
            break;
        case compat::DriverFit::full:
            findings.push_back({"driver-covers-runtime", both, support});
            break;
    }
}

}  // namespace cuwhy::reason
