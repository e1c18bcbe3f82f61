#include "advise/needs.hpp"

#include <algorithm>

#include "compat/builds.hpp"

namespace cuwhy::advise {
namespace {

std::optional<std::string> cell_text(knowledge::Cell cell) {
    return cell.text().empty() ? std::nullopt : std::optional(std::string(cell.text()));
}

std::optional<std::string> driver_for_program(const Setup& setup) {
    const auto cuda = cuda_to_serve(setup);
    const auto* row = cuda ? compat::cuda_release(*cuda) : nullptr;
    const auto ceiling = setup.driver.ceiling;
    // If the driver already covers that CUDA, something else wants a newer one.
    if (row == nullptr || (ceiling && cuda->first(2) <= *ceiling)) return std::nullopt;
    const auto driver = setup.platform.windows() ? row->min_driver_windows : row->min_driver_linux;
    for (const auto gpu : setup.capabilities()) {
        const auto last = compat::last_driver_branch(gpu);
        if (last && Version::parse(driver.text()).value_or(Version{}).part(0) > *last) return std::nullopt;
    }
    return cell_text(driver);
}

}  // namespace

std::optional<Version> cuda_to_serve(const Setup& setup) {
    const auto cuda =
        setup.stack.cuda != nullptr ? setup.stack.cuda_version() : setup.facts.version("extension.cuda");
    return cuda ? std::optional(cuda->first(2)) : std::nullopt;
}

std::optional<std::string> needed(std::string_view name, const Setup& setup) {
    const auto gpus = setup.capabilities();
    if (name == "needed.driver") return driver_for_program(setup);
    if (name == "needed.gcc") {
        if (const auto stated = setup.facts.version("compiler.gcc_limit")) return stated->first(1).str();
        const auto toolkit = setup.facts.version("toolkit.version");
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
