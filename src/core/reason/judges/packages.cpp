// Python packages that do not go together.
#include <fmt/core.h>

#include "compat/builds.hpp"
#include "compat/specifier.hpp"
#include "reason/judges/judges.hpp"
#include "util/text.hpp"

namespace cuwhy::reason {
namespace {

Finding built_for_other_torch(const Facts& facts, const std::string& package, const std::string& wanted,
                              const Fact* basis) {
    // Releases one patch apart often share their symbols, and then the loader has no objection.
    const Fact* load = facts.best("load.state", "import " + package);
    const bool loads = load != nullptr && load->is("load.state=ok");
    return {"companion-for-other-torch",
            fmt::format("{} {} is built for PyTorch {}, not {}", package,
                        facts.value(FactName::of("package.", package)), wanted, facts.value("torch.version")),
            support_of({basis, facts.best("torch.version")}), "extension-abi-mismatch",
            loads ? Confidence::possible : Confidence::likely};
}

void judge_companion_by_table(const Facts& facts, const Version& torch, const std::string& package,
                              Findings& findings) {
    const Fact* installed = facts.best(FactName::of("package.", package));
    const auto version = facts.version(FactName::of("package.", package));
    if (!version || facts.best("extension.torch", package) != nullptr || contains(installed->value, "dev") ||
        contains(installed->value, "a0"))
        return;
    std::string wanted;
    bool knows_torch = false;
    for (const auto& row : knowledge::torch_companions_table()) {
        const auto paired =
            Version::parse((package == "torchvision" ? row.torchvision : row.torchaudio).text());
        const bool same_torch =
            Version::parse(row.torch.text()).value_or(Version()).first(2) == torch.first(2);
        knows_torch |= same_torch && paired;
        if (!paired || paired->first(2) != version->first(2)) continue;
        if (same_torch) return;
        if (wanted.empty() || paired == version) wanted = row.torch.text();
    }
    if (knows_torch && !wanted.empty())
        findings.push_back(built_for_other_torch(facts, package, wanted, installed));
}

void judge_companions(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.measured;
    const auto torch = facts.version("torch.version");
    if (!torch) return;
    for (const auto* pin : facts.all("extension.torch")) {
        if (!compat::admits(pin->value, *torch))
            findings.push_back(
                built_for_other_torch(facts, pin->subject, replace_all(pin->value, "==", ""), pin));
    }
    for (const auto* package : {"torchvision", "torchaudio"}) {
        if (!setup.idle_packages.contains(package))
            judge_companion_by_table(facts, *torch, package, findings);
    }
    const Fact* vision =
        setup.idle_packages.contains("torchvision") ? nullptr : facts.best("package.torchvision");
    if (vision != nullptr && contains(vision->value, "+cpu") && facts.version("torch.cuda")) {
        findings.push_back(
            {"companion-lacks-cuda", "torchvision is a CPU-only build, so its operators fail on GPU tensors",
             support_of({vision, facts.best("torch.cuda")}), "extension-abi-mismatch", Confidence::possible});
    }
}

void judge_jax_plugin(const Facts& facts, Findings& findings) {
    const Fact* library = facts.best("package.jaxlib");
    const Fact* plugin =
        facts.best(FactName::of("package.", fmt::format("jax-cuda{}-plugin", facts.value("jax.cuda"))));
    if (library == nullptr || plugin == nullptr ||
        Version::parse(library->value) == Version::parse(plugin->value))
        return;
    findings.push_back(
        {"jax-plugin-differs",
         fmt::format("JAX's CUDA plugin is {}, so jaxlib {} will not use it", plugin->value, library->value),
         support_of({plugin, library}), "extension-abi-mismatch", Confidence::likely});
}

// Beside a framework that has CUDA, a CPU build of another is often there on purpose.
void judge_cpu_builds(const Facts& facts, Findings& findings) {
    const bool another =
        facts.version("torch.cuda") || facts.version("jax.cuda") || facts.version("tensorflow.cuda");
    if (another || (!facts.has("gpu.capability") && !facts.has("gpu.name"))) return;
    for (const auto& [name, label] :
         {std::pair(FactValue("jax.cuda=none"), "JAX has no CUDA plugin"),
          {FactValue("tensorflow.cuda=none"), "TensorFlow is a CPU-only build"}}) {
        const Fact* none = facts.with(name);
        if (none != nullptr)
            findings.push_back({"framework-lacks-cuda", fmt::format("this {}", label), support_of({none}),
                                "cpu-only-build", Confidence::likely});
    }
}

void judge_overwritten(const Facts& facts, Findings& findings) {
    const auto runtime = facts.version("runtime.version");
    const Fact* runtimes = facts.best("package.conflict", "onnxruntime");
    for (const auto* file : facts.all("library.overwritten")) {
        const auto cuda = compat::cuda_of_tag(file->value);
        if (file->value == "onnxruntime") {
            findings.push_back({"cpu-package-overwrote",
                                "onnxruntime has overwritten the files of onnxruntime-gpu",
                                support_of({file, runtimes}), "cpu-only-build", Confidence::likely});
        } else if (cuda && runtime && cuda->part(0) != runtime->part(0) &&
                   facts.holds("library.path", file->subject)) {
            findings.push_back({"wheel-overwrote",
                                fmt::format("{} has overwritten the libraries that this CUDA {} build needs",
                                            file->value, runtime->part(0)),
                                support_of({file, facts.best("runtime.version")}), "library-conflict",
                                Confidence::likely});
        }
    }
    if (runtimes != nullptr && facts.with("library.overwritten", "onnxruntime") == nullptr) {
        findings.push_back(
            {"rival-packages",
             runtimes->value + " share their files, so the GPU is lost when onnxruntime is next upgraded",
             support_of({runtimes}), "library-conflict", Confidence::possible});
    }
    if (const Fact* rivals = facts.best("package.conflict", "cupy")) {
        findings.push_back({"rival-packages", rivals->value + " are installed over one another",
                            support_of({rivals}), "library-conflict", Confidence::likely});
    }
}

}  // namespace

void judge_packages(const Setup& setup, Findings& findings) {
    const Facts& facts = setup.measured;
    judge_companions(setup, findings);
    judge_jax_plugin(facts, findings);
    judge_cpu_builds(facts, findings);
    judge_overwritten(facts, findings);
}

}  // namespace cuwhy::reason
