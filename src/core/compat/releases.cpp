#include "compat/releases.hpp"

#include <algorithm>

#include "compat/cuda.hpp"
#include "compat/pep440.hpp"
#include "util/text.hpp"

namespace cuwhy::compat {

std::optional<CudaSource> cuda_source(std::string_view package) {
    for (const auto& row : knowledge::packages_table()) {
        if (row.name.raw != package) continue;
        return row.cuda.raw == "torch"      ? CudaSource::torch
               : row.cuda.raw == "each"     ? CudaSource::each
               : row.cuda.raw == "compiled" ? CudaSource::compiled
                                            : CudaSource::own;
    }
    return std::nullopt;
}

std::span<const Release> releases_of(std::string_view package) {
    return std::ranges::equal_range(knowledge::package_pins_table(), package, {},
                                    [](const Release& release) { return release.package.raw; });
}

const Release* find_release(std::string_view package, std::string_view version) {
    const auto wanted = PackageVersion::parse(version.substr(0, version.find('+')));
    for (const auto& release : releases_of(package)) {
        if (PackageVersion::parse(release.version.raw) == wanted) return &release;
    }
    return nullptr;
}

bool has_code_for(const Release& release, ComputeCapability gpu, const std::optional<Version>& ceiling) {
    const auto* driver = ceiling ? cuda_release(*ceiling) : nullptr;
    const bool can_compile = cuda_source(release.package.raw) != CudaSource::compiled &&
                             (driver == nullptr || Version::parse(release.ptx_isa.text()) <=
                                                       Version::parse(driver->ptx_isa.text()));
    bool is_main_part = true;
    for (const auto part : words(release.kernels.text(), "|")) {
        const auto fit = KernelSet::parse(part).fit(gpu);
        // A later part, such as vLLM's FlashAttention, is simply not used on older GPUs.
        if (fit == Fit::compiled ? !can_compile : is_main_part && fit != Fit::native) return false;
        is_main_part = false;
    }
    return true;
}

std::vector<Version> pythons_of(const Release& release) {
    std::vector<Version> pythons;
    for (const auto python : words(release.python.text(), ","))
        pythons.push_back(Version::parse(python).value_or(Version{}));
    return pythons;
}

}  // namespace cuwhy::compat
