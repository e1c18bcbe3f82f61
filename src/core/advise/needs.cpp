#include "advise/needs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "advise/room.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

std::optional<std::string> cell_text(knowledge::Cell cell) {
    return cell.text().empty() ? std::nullopt : std::optional(std::string(cell.text()));
}

// The first CUDA whose driver compiles the PTX of the package at fault.
std::optional<Version> cuda_for_ptx(const Setup& setup) {
    const auto ptx = setup.package.empty() ? std::nullopt : setup.facts.version("extension.ptx_isa");
    for (const auto& row : knowledge::cuda_releases_table()) {
        if (ptx && Version::parse(row.ptx_isa.text()) >= ptx) return Version::parse(row.cuda.text());
    }
    return std::nullopt;
}

std::optional<std::string> driver_for_program(const Setup& setup) {
    const auto cuda =
        std::max({cuda_to_serve(setup), cuda_for_ptx(setup), setup.facts.version("image.cuda")});
    const auto* row = cuda ? compat::cuda_release(*cuda) : nullptr;
    const auto ceiling = setup.driver.ceiling;
    // If the driver already covers that CUDA, something else wants a newer one.
    if (row == nullptr || (ceiling && cuda->first(2) <= *ceiling)) return std::nullopt;
    const auto driver = setup.platform.windows() ? row->min_driver_windows : row->min_driver_linux;
    for (const auto gpu : setup.capabilities()) {
        if (compat::has_dropped(Version::parse(driver.text()).value_or(Version{}), gpu)) return std::nullopt;
    }
    return cell_text(driver);
}

// What names an extension's wheel. A guess would fetch one that does not load.
std::optional<std::string> wheel_coordinate(std::string_view name, const Setup& setup) {
    const auto firm = [&](const FactName& fact) {
        return setup.facts.has(fact) && !setup.facts.best(fact)->assumed ? setup.facts.version(fact)
                                                                         : std::nullopt;
    };
    const auto torch = firm("torch.version");
    const auto cuda = firm("torch.cuda");
    if (name == "needed.torch" && torch && torch->size() == 3) return torch->str();
    if (name == "needed.torch_series" && torch) return torch->first(2).str();
    if (name == "needed.cuda_tag" && cuda) return "cu" + replace_all(cuda->first(2).str(), ".", "");
    if (name != "needed.cuda_major") return std::nullopt;
    for (const auto& one : {cuda, firm("toolkit.version"), setup.driver.ceiling}) {
        if (one) return one->first(1).str();
    }
    return std::nullopt;
}

}  // namespace

std::vector<ComputeCapability> architectures_to_build(const Setup& setup) {
    auto gpus = setup.capabilities();
    if (gpus.empty()) return {};
    // A rebuild for this GPU must not take the others from someone who named them.
    const auto cuda = cuda_to_serve(setup);
    for (const auto word : words(setup.facts.value("env.TORCH_CUDA_ARCH_LIST"), " ;,")) {
        const auto listed = ComputeCapability::parse(word.substr(0, word.find_first_not_of("0123456789.")));
        if (listed && (!cuda || compat::cuda_fit(*cuda, *listed) == compat::Fit::native))
            gpus.push_back(*listed);
    }
    std::sort(gpus.begin(), gpus.end());
    gpus.erase(std::unique(gpus.begin(), gpus.end()), gpus.end());
    return gpus;
}

std::string listed_as(const std::vector<ComputeCapability>& gpus, std::string_view pattern,
                      std::string_view separator) {
    std::vector<std::string> items;
    items.reserve(gpus.size());
    for (const auto gpu : gpus)
        items.push_back(fmt::format(fmt::runtime(pattern), gpu.number(), gpu.dotted()));
    return join(items, separator);
}

std::optional<Version> cuda_to_serve(const Setup& setup) {
    const auto cuda =
        setup.stack.cuda != nullptr ? setup.stack.cuda_version() : setup.facts.version("extension.cuda");
    return cuda ? std::optional(cuda->first(2)) : std::nullopt;
}

std::optional<std::string> needed(std::string_view name, const Setup& setup) {
    const auto gpus = setup.capabilities();
    if (name == "needed.driver") return driver_for_program(setup);
    if (name == "needed.conda_platform") return setup.platform.arm() ? "linux-aarch64" : "linux-64";
    if (name == "needed.gcc") {
        if (const auto stated = setup.facts.version("compiler.gcc_limit")) return stated->first(1).str();
        const auto toolkit = setup.facts.version("toolkit.version");
        const auto* row = toolkit ? compat::cuda_release(*toolkit) : nullptr;
        return row != nullptr ? cell_text(row->max_gcc) : std::nullopt;
    }
    if (auto value = wheel_coordinate(name, setup)) return value;
    if (auto value = needed_to_fit(name, setup)) return value;
    if (gpus.empty()) return std::nullopt;
    if (name == "needed.archs") return listed_as(architectures_to_build(setup), "{1}", ";");
    if (name == "needed.cmake_archs") return listed_as(architectures_to_build(setup), "{0}", ";");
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
