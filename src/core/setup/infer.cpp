#include "setup/infer.hpp"

#include <fmt/core.h>

#include "compat/arm.hpp"
#include "compat/builds.hpp"
#include "compat/cuda.hpp"
#include "compat/gpus.hpp"
#include "compat/traits.hpp"
#include "knowledge/rules.hpp"
#include "names/signatures.hpp"
#include "setup/arm.hpp"
#include "setup/dating.hpp"
#include "setup/model_size.hpp"
#include "setup/other_machines.hpp"
#include "setup/platform.hpp"
#include "util/byte_size.hpp"
#include "util/text.hpp"

namespace cuwhy {
namespace {

bool lacks_firm(const Facts& facts, const FactName& name) {
    const Fact* fact = facts.best(name);
    return fact == nullptr || !fact->firm();
}

void infer_gpus(Facts& facts) {
    Facts found;
    const bool capability_given =
        facts.has("gpu.capability") && facts.best("gpu.capability")->origin == Origin::given;
    for (const Fact* name : facts.most_trusted("gpu.name")) {
        const auto model = compat::find_gpu(name->value);
        if (!model || (capability_given && name->origin != Origin::given)) continue;
        if (model->capability &&
            (name->origin == Origin::given || !facts.holds("gpu.capability", model->capability->dotted())) &&
            !found.holds("gpu.capability", model->capability->dotted())) {
            Fact capability =
                derived("gpu.capability", model->capability->dotted(), *name,
                        fmt::format("The {} is {}.", model->name, model->capability->sm()), model->verified);
            // What the user gave outranks what the log printed.
            if (name->origin == Origin::given) capability.origin = Origin::given;
            found.add(std::move(capability));
        }
        if (model->memory && !facts.has("gpu.memory.total") && !found.has("gpu.memory.total")) {
            found.add(derived("gpu.memory.total", format_bytes(*model->memory), *name, "", false));
        }
    }
    facts.add_all(found);
    found = {};
    for (const Fact* gpu : facts.most_trusted("gpu.capability")) {
        const auto capability = ComputeCapability::parse(gpu->value);
        if (!capability) continue;
        for (const auto& chip : knowledge::gpu_chips_table()) {
            if (ComputeCapability::parse(chip.compute_capability.text()) != capability) continue;
            if (!found.holds("gpu.architecture", chip.architecture.text())) {
                found.add(derived("gpu.architecture", chip.architecture.text(), *gpu, ""));
            }
            break;
        }
        if (compat::is_jetson(*capability) && !facts.holds("platform=jetson") && !found.has("platform"))
            found.add(derived("platform", "jetson", *gpu, ""));
    }
    facts.add_all(found);
}

void infer_jetpack(Facts& facts) {
    Facts found;
    for (const Fact* l4t : facts.most_trusted("l4t.version")) {
        const auto version = Version::parse(l4t->value).value_or(Version{});
        const auto* release = version.size() > 1 ? compat::jetpack_with_l4t(version) : nullptr;
        if (release == nullptr) continue;
        found.add(derived("jetpack.version", release->jetpack.raw, *l4t,
                          fmt::format("Jetson Linux {} is JetPack {}.", l4t->value, release->jetpack.raw)));
    }
    facts.add_all(found);
}

// The most trusted fact that shows an Arm machine. Where people name several GPUs, all must.
const Fact* sign_of_arm(const Facts& facts) {
    const Fact* sign =
        facts.has("jetpack.version") ? facts.best("jetpack.version") : facts.with("platform=jetson");
    const auto capabilities = facts.most_trusted("gpu.capability");
    const auto is_arms = [](const Fact* gpu) {
        return compat::comes_only_with_arm({}, ComputeCapability::parse(gpu->value));
    };
    const auto consider = [&](const std::vector<const Fact*>& gpus, const auto& shows_arm) {
        if (gpus.empty() || !std::ranges::all_of(gpus, shows_arm)) return;
        if (sign == nullptr || gpus.front()->origin > sign->origin) sign = gpus.front();
    };
    consider(facts.most_trusted("gpu.name"),
             [](const Fact* name) { return compat::is_beside_grace(name->value); });
    consider(capabilities, is_arms);
    return sign;
}

// A GPU that is asked about outranks the processor of the machine on which it is asked.
void infer_cpu(Facts& facts) {
    const Fact* sign = sign_of_arm(facts);
    const Fact* known = facts.best("host.cpu");
    if (sign == nullptr || (known != nullptr && (known->value == "aarch64" || sign->origin != Origin::given)))
        return;
    Fact cpu = derived("host.cpu", "aarch64", *sign, "");
    if (sign->origin == Origin::given) cpu.origin = Origin::given;
    facts = facts.where([](const Fact& fact) { return fact.name != "host.cpu"; });
    facts.add(std::move(cpu));
}

void infer_platform(Facts& facts) {
    const auto add = [&](const Fact* basis, FactValue value) {
        if (basis != nullptr && !facts.holds(value))
            facts.add(derived(value.name(), value.value(), *basis, ""));
    };
    // Such files run elsewhere than where they are checked.
    if (facts.has("file.os")) {
        facts = facts.where([](const Fact& fact) { return !fact.name.is_any({"os", "platform"}); });
        add(facts.best("file.os"), "os=windows");
    }
    add(facts.best("jetpack.version"), "platform=jetson");
    add(facts.best("l4t.version"), "platform=jetson");
    if (!facts.holds("os=windows")) add(facts.with("gpu.capability=12.1"), "platform=dgx-spark");
    // People name the computer that their browser runs on.
    if (facts.holds("platform=colab"))
        facts = facts.where([](const Fact& fact) { return fact.name != "os" || fact.firm(); });
    add(facts.with("platform=k3s"), "platform=kubernetes");
    // A build for ROCm alone does not tell: it is also installed on NVIDIA's machines by mistake.
    if (!facts.holds("gpu.vendor=amd")) return;
    const Fact* nvidia = facts.best("driver.version");
    for (const Fact* name : facts.all("gpu.name")) {
        if (compat::find_gpu(name->value)) nvidia = name;
    }
    add(nvidia, "gpu.vendor=nvidia");
    if (!facts.holds("gpu.vendor=nvidia")) {
        // ROCm reports numbers of its own as compute capabilities.
        facts = facts.where([](const Fact& fact) {
            return !fact.name.is_any({"gpu.capability", "gpu.architecture"}) && !fact.is("platform=jetson") &&
                   !fact.is("platform=dgx-spark");
        });
    }
}

void infer_driver(Facts& facts) {
    const Fact* driver = facts.best("driver.version");
    if (driver == nullptr) driver = facts.best("driver.kernel_version");
    const Fact* known = facts.best("driver.cuda");
    if (driver == nullptr || (known != nullptr && known->origin >= driver->origin)) return;
    const auto version = Version::parse(driver->value);
    if (!version) return;
    // A driver may be from before the table's first release.
    const auto ceiling =
        compat::cuda_ceiling(*version, platform_of(facts).driver_numbering()).value_or(Version{7, 0});
    Fact fact = derived("driver.cuda", ceiling.str(), *driver,
                        fmt::format("Driver {} implements CUDA up to {}.", driver->value, ceiling.str()));
    if (driver->origin == Origin::given) fact.origin = Origin::given;
    facts.add(std::move(fact));
}

// The builds for a Jetson have plain versions too, so there only a pin says where it comes from.
bool may_be_from_pypi(const Facts& facts) {
    return !facts.holds("platform=jetson") || is_torch_only_pinned(facts);
}

// People leave the tag out, and conda's builds have none, so only pip's own word or a pin counts.
bool is_pypis_for_cpu(const Fact& torch, const Facts& facts) {
    const auto platform = platform_of(facts);
    const bool arms_lacks_cuda =
        platform.arm() && may_be_from_pypi(facts) &&
        compat::has_trait("torch-arm-default-is-for-cpu", Version::parse(torch.value).value_or(Version{}));
    const auto* symptom = knowledge::find_signature(SignatureId::find(facts.value("symptom")));
    const bool reached_cuda =
        symptom != nullptr &&
        std::ranges::none_of(symptom->causes, [](const auto& one) { return one.cause == "cpu-only-build"; });
    return (platform.windows() || arms_lacks_cuda) && !platform.conda() && !reached_cuda &&
           !facts.has("torch.cuda") && !facts.has("torch.archs") &&
           (torch.origin >= Origin::printed || facts.has("pin.torch")) &&
           torch.value.find_first_of("ad+") == std::string::npos;
}

void infer_torch_flavour(Facts& facts) {
    const Fact* torch = facts.best("torch.version");
    if (torch == nullptr || !lacks_firm(facts, "torch.cuda")) return;
    const auto version = Version::parse(torch->value);
    const auto tagged = compat::cuda_of_tag(torch->value);
    const auto platform = platform_of(facts);
    if (contains(torch->value, "cpu")) {
        facts.add(
            derived("torch.cuda", "none", *torch, fmt::format("PyTorch {} is a CPU build.", torch->value)));
    } else if (contains(torch->value, "rocm")) {
        facts.add(derived("torch.hip", torch->value.substr(torch->value.find("rocm") + 4), *torch, ""));
    } else if (tagged) {
        facts.add(derived("torch.cuda", tagged->str(), *torch,
                          fmt::format("PyTorch {} is built with CUDA {}.", torch->value, tagged->str())));
    } else if (is_pypis_for_cpu(*torch, facts)) {
        Fact guess = derived(
            "torch.cuda", "none", *torch,
            platform.windows()
                ? "On Windows, PyPI's PyTorch is built for the CPU; one for CUDA has a tag such as +cu126."
                : "On Arm, PyPI's PyTorch before 2.11 is built for the CPU.",
            false);
        guess.subject = kDefaultWheel;
        facts.add(std::move(guess));
    } else if (const auto* wheel = version ? compat::default_torch_build(*version, platform.cpu()) : nullptr;
               wheel != nullptr && !platform.windows() && may_be_from_pypi(facts) &&
               !facts.has("torch.cuda") && !facts.has("torch.archs") && !facts.has("torch.hip") &&
               !facts.holds("gpu.vendor=amd") && !facts.has("runtime.version") &&
               torch->value.find_first_of("ad+") == std::string::npos) {
        Fact guess = derived("torch.cuda", wheel->cuda.text(), *torch,
                             fmt::format("The default wheel of PyTorch {} uses CUDA {}; the input does not "
                                         "show which wheel is installed.",
                                         version->str(), wheel->cuda.text()),
                             false);
        guess.subject = kDefaultWheel;
        facts.add(std::move(guess));
    }
}

void infer_torch_kernels(Facts& facts) {
    const Fact* torch = facts.best("torch.version");
    const Fact* cuda = facts.best("torch.cuda");
    const auto version = facts.version("torch.version");
    const auto flavour = facts.version("torch.cuda");
    // Nightlies and builds from source follow no table.
    if (!version || !flavour || contains(torch->value, "a0") || contains(torch->value, "dev")) return;
    const auto* build = compat::torch_build(*version, *flavour, platform_of(facts).cpu());
    if (build == nullptr || facts.has("torch.archs") || facts.holds("platform=jetson")) return;
    Fact kernels = derived("torch.archs", compat::kernels_of(*build).str(), *cuda, "",
                           build->sass.verified() && torch->firm());
    kernels.from.push_back("torch.version");
    if (!kernels.value.empty()) facts.add(std::move(kernels));
}

void infer_fabric_manager(Facts& facts) {
    const auto manager = facts.version("fabric_manager.version");
    const auto module = facts.version("driver.kernel_version");
    if (manager && module && manager != module)
        facts.add(derived("fabric_manager.left_behind", "yes", *facts.best("fabric_manager.version"), ""));
}

// PyTorch's wheels can bring an NCCL of an older CUDA than their own, so that never makes a GPU too new.
void infer_runtime_from_nccl(Facts& facts) {
    const Fact* nccl = facts.best("nccl.cuda");
    const auto cuda = facts.version("nccl.cuda");
    const auto gpu = ComputeCapability::parse(facts.value("gpu.capability"));
    if (!cuda || facts.has("runtime.version") ||
        (gpu && compat::cuda_fit(*cuda, *gpu) == compat::Fit::gpu_too_new))
        return;
    facts.add(derived("runtime.version", nccl->value, *nccl, ""));
}

void infer_runtime(Facts& facts) {
    if (facts.has("runtime.version") || facts.has("torch.cuda")) return;
    const Fact* tensorflow = facts.best("tensorflow.version");
    const Fact* toolkit = facts.best("toolkit.version");
    const auto version = facts.version("tensorflow.version");
    const auto* build = version ? compat::tensorflow_build(*version) : nullptr;
    // An old TensorFlow that got as far as a kernel was built for the installed CUDA, whatever the release
    // had.
    const auto* symptom = knowledge::find_signature(SignatureId::find(facts.value("symptom")));
    const bool started = symptom != nullptr && symptom->stage != knowledge::Stage::init &&
                         symptom->stage != knowledge::Stage::load;
    if (build != nullptr && !(started && toolkit != nullptr && version->part(0) == 1)) {
        facts.add(
            derived("runtime.version", build->cuda.text(), *tensorflow,
                    fmt::format("TensorFlow {} is released for CUDA {}.", version->str(), build->cuda.text()),
                    false));
    } else if (toolkit != nullptr && toolkit->origin != Origin::measured) {
        facts.add(derived("runtime.version", toolkit->value, *toolkit,
                          fmt::format("The program is taken to use the installed CUDA {}.", toolkit->value),
                          false));
    }
}

void infer_memory(Facts& facts) {
    const auto allocated = facts.bytes("memory.allocated");
    const auto cached = facts.bytes("memory.cached");
    if (!allocated || facts.has("memory.reserved")) return;
    facts.add(derived("memory.reserved", format_bytes(*allocated + cached.value_or(0)),
                      *facts.best("memory.allocated"), "", cached.has_value()));
}

}  // namespace

Fact derived(FactName name, std::string_view value, const Fact& basis, std::string reasoning, bool verified) {
    return {.name = std::move(name),
            .value = std::string(value),
            .origin = Origin::inferred,
            .place = basis.place,
            .text = basis.text,
            .from = {basis.name},
            .reasoning = std::move(reasoning),
            .assumed = !verified || !basis.firm()};
}

Facts infer(Facts facts, const std::vector<Frame>& frames) {
    if (lacks_firm(facts, "torch.version")) {
        if (auto dated = date_torch(frames, facts.version("torch.version"))) facts.add(std::move(*dated));
    }
    facts = without_other_arm_machines(std::move(facts));
    infer_gpus(facts);
    infer_jetpack(facts);
    infer_platform(facts);
    infer_cpu(facts);
    infer_driver(facts);
    infer_fabric_manager(facts);
    infer_runtime_from_nccl(facts);
    infer_torch_flavour(facts);
    infer_torch_kernels(facts);
    infer_runtime(facts);
    infer_memory(facts);
    infer_model_size(facts);
    return facts;
}

}  // namespace cuwhy
