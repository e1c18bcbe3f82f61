#include "compat/cuda.hpp"

#include <algorithm>

#include "compat/traits.hpp"
#include "util/text.hpp"

namespace cuwhy::compat {
namespace {

std::optional<Fit> fit_within(knowledge::Cell min_sm, knowledge::Cell max_sm, ComputeCapability gpu) {
    const auto lowest = ComputeCapability::parse(min_sm.text());
    const auto highest = ComputeCapability::parse(max_sm.text());
    if (!lowest || !highest) return std::nullopt;
    if (gpu < *lowest) return Fit::gpu_too_old;
    return gpu > *highest ? Fit::gpu_too_new : Fit::native;
}

std::optional<Fit> release_fit(const knowledge::CudaReleasesRow& release, ComputeCapability gpu) {
    for (const auto& late : knowledge::late_architectures_table()) {
        if (ComputeCapability::parse(late.sm.raw) == gpu &&
            Version::parse(release.cuda.text()) < Version::parse(late.cuda.raw))
            return Fit::gpu_too_new;
    }
    return fit_within(release.min_sm, release.max_sm, gpu);
}

}  // namespace

const knowledge::CudaReleasesRow* cuda_release(const Version& cuda) {
    for (const auto& row : knowledge::cuda_releases_table()) {
        if (Version::parse(row.cuda.text()) == cuda.first(2)) return &row;
    }
    return nullptr;
}

const knowledge::CudaReleasesRow* first_cuda_for(ComputeCapability gpu) {
    for (const auto& row : knowledge::cuda_releases_table()) {
        if (release_fit(row, gpu) == Fit::native) return &row;
    }
    return nullptr;
}

const knowledge::CudnnReleasesRow* cudnn_release(const Version& cudnn) {
    const knowledge::CudnnReleasesRow* nearest = nullptr;
    for (const auto& row : knowledge::cudnn_releases_table()) {
        const auto version = Version::parse(row.version.text());
        if (version->part(0) == cudnn.part(0) && version->first(cudnn.size()) <= cudnn) nearest = &row;
    }
    return nearest;
}

std::optional<Fit> cuda_fit(const Version& cuda, ComputeCapability gpu) {
    const auto* row = cuda_release(cuda);
    return row != nullptr ? release_fit(*row, gpu) : std::nullopt;
}

bool major_knows(int cuda_major, ComputeCapability gpu) {
    return std::ranges::any_of(knowledge::cuda_releases_table(), [&](const auto& row) {
        return Version::parse(row.cuda.text())->part(0) == cuda_major && release_fit(row, gpu) == Fit::native;
    });
}

std::optional<Fit> cudnn_fit(const Version& cudnn, ComputeCapability gpu) {
    const auto* row = cudnn_release(cudnn);
    return row != nullptr ? fit_within(row->min_sm, row->max_sm, gpu) : std::nullopt;
}

std::optional<Version> release_driver(const knowledge::CudaReleasesRow& row, Os os) {
    return Version::parse((os == Os::windows ? row.min_driver_windows : row.min_driver_linux).text());
}

std::optional<Version> cuda_ceiling(const Version& driver, Os os) {
    std::optional<Version> ceiling;
    for (const auto& row : knowledge::cuda_releases_table()) {
        const auto needed = release_driver(row, os);
        // A bare branch, such as 570, stands for its latest release.
        if (needed && needed->first(driver.size()) <= driver) ceiling = Version::parse(row.cuda.text());
    }
    return ceiling;
}

std::optional<Version> oldest_driver_for(const Version& cuda, Os os) {
    const auto* row = cuda_release(cuda);
    if (row == nullptr) return std::nullopt;
    const auto floor =
        Version::parse((os == Os::windows ? row->minor_compat_windows : row->minor_compat_linux).text());
    return floor ? floor : release_driver(*row, os);
}

DriverFit driver_fit(const Version& ceiling, const Version& cuda) {
    if (cuda.first(2) <= ceiling.first(2)) return DriverFit::full;
    const bool compatible = cuda.part(0) == ceiling.part(0) && has_trait("cuda-minors-are-compatible", cuda);
    return compatible ? DriverFit::minor_version : DriverFit::too_old;
}

std::optional<int> last_driver_branch(ComputeCapability gpu) {
    for (const auto& row : knowledge::last_drivers_table()) {
        if (gpu.number() <= parse_integer(row.max_sm.raw)) return parse_integer(row.branch.raw);
    }
    return std::nullopt;
}

bool has_dropped(const Version& driver, ComputeCapability gpu) {
    // On Windows a branch runs through several numbers: 475.14 is of 470, and 581.29 of 580.
    constexpr int kSpan = 5;
    const auto last = last_driver_branch(gpu);
    return last && driver.part(0) > *last + kSpan;
}

}  // namespace cuwhy::compat
