#include "advise/needs.hpp"

#include <algorithm>

#include "compat/builds.hpp"

namespace cuwhy::advise {
namespace {

std::optional<std::string> cell_text(knowledge::Cell cell) {
    return cell.text().empty() ? std::nullopt : std::optional(std::string(cell.text()));
}

std::optional<std::string> driver_for_program(const Facts& facts) {
    const auto cuda = program_cuda(facts);
    const auto* row = cuda ? compat::cuda_release(*cuda) : nullptr;
    const auto ceiling = ceiling_of(facts);
    // If the driver already covers that CUDA, something else wants a newer one.
    if (row == nullptr || (ceiling && cuda->first(2) <= *ceiling)) return std::nullopt;
    const auto driver = os_of(facts) == compat::Os::windows ? row->min_driver_windows : row->min_driver_linux;
    for (const auto gpu : gpus_of(facts)) {
        const auto last = compat::last_driver_branch(gpu);
        if (last && Version::parse(driver.text()).value_or(Version{}).part(0) > *last) return std::nullopt;
    }
    return cell_text(driver);
}

}  // namespace

std::vector<ComputeCapability> gpus_of(const Facts& facts) {
    const Fact* best = facts.best("gpu.capability");
    std::vector<ComputeCapability> gpus;
    for (const Fact* fact : facts.all("gpu.capability")) {
        const auto gpu = ComputeCapability::parse(fact->value);
        const bool overruled =
            best->origin == Origin::given ? fact->origin != Origin::given : best->firm() && !fact->firm();
        if (gpu && !overruled) gpus.push_back(*gpu);
    }
    std::sort(gpus.begin(), gpus.end());
    gpus.erase(std::unique(gpus.begin(), gpus.end()), gpus.end());
    return gpus;
}

compat::Os os_of(const Facts& facts) {
    const bool windows = facts.holds("os=windows") && !facts.holds("platform=wsl");
    return windows ? compat::Os::windows : compat::Os::posix;
}

std::optional<Version> ceiling_of(const Facts& facts) {
    if (const auto ceiling = facts.version("driver.cuda"); ceiling && ceiling->part(0) > 0) return ceiling;
    const auto driver = facts.version("driver.version");
    if (!driver) return std::nullopt;
    // A driver from before the table's first release.
    return compat::cuda_ceiling(*driver, os_of(facts)).value_or(Version{7, 0});
}

std::optional<Version> program_cuda(const Facts& facts) {
    for (const auto& name : FactNameList{"torch.cuda", "runtime.version", "extension.cuda"}) {
        if (const auto cuda = facts.version(name)) return cuda->first(2);
    }
    return std::nullopt;
}

std::optional<std::string> needed(std::string_view name, const Facts& facts) {
    const auto gpus = gpus_of(facts);
    if (name == "needed.driver") return driver_for_program(facts);
    if (name == "needed.gcc") {
        if (const auto stated = facts.version("compiler.gcc_limit")) return stated->first(1).str();
        const auto toolkit = facts.version("toolkit.version");
        const auto* row = toolkit ? compat::cuda_release(*toolkit) : nullptr;
        return row != nullptr ? cell_text(row->max_gcc) : std::nullopt;
    }
    if (gpus.empty()) return std::nullopt;
    if (name == "needed.first_cuda") {
        const auto* row = compat::first_cuda_for(gpus.back());
        return row != nullptr ? cell_text(row->cuda) : std::nullopt;
    }
    if (name == "needed.last_cuda") {
        const auto releases = knowledge::cuda_releases_table();
        const auto last = std::find_if(releases.rbegin(), releases.rend(), [&](const auto& row) {
            return compat::cuda_fit(*Version::parse(row.cuda.text()), gpus.front()) == compat::Fit::native;
        });
        return last == releases.rend() || last == releases.rbegin() ? std::nullopt : cell_text(last->cuda);
    }
    if (name == "needed.last_driver") {
        const auto branch = compat::last_driver_branch(gpus.front());
        return branch ? std::optional(std::to_string(*branch)) : std::nullopt;
    }
    return std::nullopt;
}

}  // namespace cuwhy::advise
