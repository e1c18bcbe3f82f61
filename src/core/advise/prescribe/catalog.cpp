#include "advise/prescribe/catalog.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "compat/builds.hpp"
#include "compat/cuda.hpp"
#include "compat/specifier.hpp"
#include "compat/traits.hpp"
#include "knowledge/programs.hpp"
#include "util/text.hpp"

namespace cuwhy::advise {
namespace {

constexpr std::array<ProgramId, 3> kFrameworkNames{"torch", "tensorflow", "jax"};

Version version_in(std::string_view text) {
    const auto digit = text.find_first_of("0123456789");
    return digit == std::string_view::npos ? Version{}
                                           : Version::parse(text.substr(digit)).value_or(Version{});
}

// "2.7,3.5-3.8" or ">=3.10". An open range is taken to cover the three releases that were current.
std::vector<Version> pythons_in(std::string_view list) {
    std::vector<Version> pythons;
    for (const auto range : words(list, ",")) {
        const auto first = version_in(range);
        const auto last = version_in(range.substr(range.find('-') + 1));
        const int last_minor = range.starts_with(">=") ? first.part(1) + 2 : last.part(1);
        for (int minor = first.part(1); minor <= last_minor; ++minor)
            pythons.push_back({first.part(0), minor});
    }
    return pythons;
}

template <typename Row>
Build build_from(Framework framework, const Row& row) {
    return {framework,
            version_in(row.version.text()),
            version_in(row.cuda.text()),
            version_in(row.cudnn.text()),
            compat::kernels_of(row),
            pythons_in(row.python.text())};
}

// Adds the build, less what knowledge/tables/withheld-builds.tsv takes from it.
void offer(Build build, std::vector<Build>& builds) {
    for (const auto& row : knowledge::withheld_builds_table()) {
        if (row.framework.raw != id_of(build.framework).view() ||
            !compat::admits(row.versions.raw, build.version) || !compat::admits(row.cuda.text(), build.cuda))
            continue;
        const auto python = Version::parse(row.python.text());
        if (python) std::erase(build.pythons, *python);
        if (row.windows_only.raw == "yes") build.on_windows = false;
        if (!python && row.windows_only.raw != "yes") return;
    }
    if (!build.kernels.empty()) builds.push_back(std::move(build));
}

std::vector<Build> torch_catalog(compat::Cpu cpu) {
    std::vector<Build> builds;
    for (const auto& row : compat::torch_table(cpu)) {
        auto build = build_from(Framework::torch, row);
        build.flavour = row.tag.text();
        build.is_default = row.pip_default.text() == "yes";
        build.on_windows = cpu == compat::Cpu::x86_64;
        build.cpu = cpu;
        offer(std::move(build), builds);
    }
    return builds;
}

std::vector<Build> tensorflow_catalog(compat::Cpu cpu) {
    std::vector<Build> builds;
    if (cpu == compat::Cpu::aarch64) return builds;
    for (const auto& row : knowledge::tensorflow_builds_table()) {
        auto build = build_from(Framework::tensorflow, row);
        build.version = build.version.first(2);
        build.flavour = compat::has_trait("tensorflow-extra-is-broken", build.version)
                            ? "tensorflow"
                            : row.gpu_package.text();
        build.on_windows = row.native_windows_gpu.text() == "yes";
        offer(std::move(build), builds);
    }
    return builds;
}

std::vector<Build> jax_catalog(compat::Cpu cpu) {
    std::map<int, Version> last_of_major;
    for (const auto& release : knowledge::cuda_releases_table()) {
        const auto cuda = version_in(release.cuda.text());
        last_of_major[cuda.part(0)] = cuda;
    }
    std::vector<Build> builds;
    for (const auto& row : knowledge::jax_builds_table()) {
        auto build = build_from(Framework::jax, row);
        if (cpu == compat::Cpu::aarch64 && !compat::has_trait("jax-has-arm-wheels", build.version)) continue;
        build.cpu = cpu;
        build.cuda = last_of_major[build.cuda.part(0)];
        offer(std::move(build), builds);
    }
    return builds;
}

std::vector<Build> with_gpu_ranges(std::vector<Build> builds) {
    const auto gpu_in = [](knowledge::Cell cell) {
        return ComputeCapability::parse(cell.text()).value_or(ComputeCapability{});
    };
    // The tables are searched once for each version, not for each build: a paste should not wait.
    std::map<Version, const knowledge::CudaReleasesRow*> cudas;
    std::map<Version, const knowledge::CudnnReleasesRow*> cudnns;
    for (auto& build : builds) {
        if (!cudas.contains(build.cuda)) cudas[build.cuda] = compat::cuda_release(build.cuda);
        if (const auto* cuda = cudas[build.cuda]) {
            build.oldest_gpu = gpu_in(cuda->min_sm);
            build.newest_gpu = gpu_in(cuda->max_sm);
        }
        // TensorFlow's and JAX's cuDNN is only a floor, which the command pins where it matters.
        if (build.framework != Framework::torch) continue;
        if (!cudnns.contains(build.cudnn)) cudnns[build.cudnn] = compat::cudnn_release(build.cudnn);
        if (const auto* cudnn = cudnns[build.cudnn])
            build.oldest_gpu = std::max(build.oldest_gpu, gpu_in(cudnn->min_sm));
    }
    return builds;
}

template <auto builds_for, compat::Cpu cpu>
const std::vector<Build>& made_once() {
    static const auto builds = with_gpu_ranges(builds_for(cpu));
    return builds;
}

}  // namespace

ProgramId id_of(Framework framework) {
    return kFrameworkNames.at(static_cast<std::size_t>(framework));
}

std::optional<Framework> framework_named(ProgramId name) {
    const auto found = std::find(kFrameworkNames.begin(), kFrameworkNames.end(), name);
    if (found == kFrameworkNames.end()) return std::nullopt;
    return static_cast<Framework>(found - kFrameworkNames.begin());
}

std::string label_of(Framework framework) {
    return std::string(knowledge::program_of(id_of(framework)).label);
}

std::string Build::cuda_name() const {
    return cuda.first(framework == Framework::jax && compat::has_trait("cuda-floats-in-jax", cuda) ? 1 : 2)
        .str();
}

std::string Build::label() const {
    return label_of(framework) + " " + version.str() + " with CUDA " + cuda_name();
}

const std::vector<Build>& catalog(Framework framework, compat::Cpu cpu) {
    constexpr auto kArm = compat::Cpu::aarch64;
    constexpr auto kIntel = compat::Cpu::x86_64;
    if (framework == Framework::torch)
        return cpu == kArm ? made_once<torch_catalog, kArm>() : made_once<torch_catalog, kIntel>();
    if (framework == Framework::jax)
        return cpu == kArm ? made_once<jax_catalog, kArm>() : made_once<jax_catalog, kIntel>();
    return cpu == kArm ? made_once<tensorflow_catalog, kArm>() : made_once<tensorflow_catalog, kIntel>();
}

std::optional<Installed> installed_framework(const Setup& setup) {
    const auto framework = framework_named(setup.stack.framework);
    if (!framework) return std::nullopt;
    const auto name = id_of(*framework).str();
    Installed installed{*framework, setup.facts.version(FactName::read(name + ".version")),
                        setup.facts.version(FactName::read(name + ".cuda"))};
    if (const auto pin = version_in(setup.facts.value(FactName::of("pin.", name)));
        !installed.version && pin.size() > 0) {
        installed.version = pin;
    }
    if (installed.version && *framework == Framework::tensorflow)
        installed.version = installed.version->first(2);
    installed.cuda_is_known = installed.cuda && setup.facts.best(FactName::read(name + ".cuda"))->firm();
    installed.cpu = setup.platform.cpu();
    const auto& builds = catalog(*framework, installed.cpu);
    const auto python = setup.facts.version("python.version");
    const auto cuda = installed.cuda ? installed.cuda : setup.facts.version("runtime.version");
    for (const auto& build : builds) {
        const bool has_python =
            !python || std::count(build.pythons.begin(), build.pythons.end(), python->first(2)) > 0;
        if (has_python && (!cuda || build.cuda.within(cuda->first(2))))
            installed.latest_possible = build.version;
    }
    // PyTorch prints its architectures when they lack the GPU, and they tell how old it can be.
    const auto kernels = compat::KernelSet::parse(setup.facts.value("torch.archs"));
    const auto has_them = [&](const Build& build) {
        return std::ranges::equal(build.kernels.sass, kernels.sass, {}, &compat::Architecture::capability,
                                  &compat::Architecture::capability);
    };
    if (const auto like = std::ranges::find_if(builds, has_them);
        *framework == Framework::torch && like != builds.end())
        installed.latest_possible = like->version;
    if (*framework == Framework::torch) installed.beside = wishes_of(setup);
    return installed;
}

}  // namespace cuwhy::advise
