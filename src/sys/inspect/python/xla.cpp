// TensorFlow and JAX share XLA, which opens NVIDIA's libraries by name when the GPU is first used.
#include <fmt/core.h>

#include "inspect/defines.hpp"
#include "inspect/files/summary.hpp"
#include "inspect/python/python.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

struct XlaBuild {
    std::string name;
    std::string opener;  // the library whose search path counts
    std::vector<std::string> libraries;
    bool prefers_wheels = false;
};

void open_xla_libraries(Python& python, const XlaBuild& build, bool first_framework) {
    Process process = python.started;
    const int opener = process.open(build.opener, 0, Process::Scope::unchecked).index;
    const auto subject = build.name + "'s use of the GPU";
    if (opener < 0) {
        python.survey.warn(build.opener + " cannot be read, so " + build.name +
                           "'s libraries are not judged");
        return python.survey.state("load.state=unknown", {}, subject);
    }
    LoadProblems problems;
    for (const auto& name : build.libraries) {
        for (const auto& folder : python.wheel_folders) {
            if (build.prefers_wheels && python.survey.host.exists(folder + "/" + name))
                process.try_open(folder + "/" + name);
        }
        for (auto& problem : process.open(name, opener).problems) problems.push_back(std::move(problem));
    }
    // Beside another framework it may be there only for its data tools.
    note_load(process, python.attempt(subject, first_framework ? Confidence::likely : Confidence::possible),
              decisive(problems));
    note_cuda_libraries(python, process, first_framework);
}

std::vector<std::string> jax_libraries(int cuda, int cudnn) {
    const auto named = [](const char* stem, int number) { return fmt::format("{}.so.{}", stem, number); };
    return {cuda == 11 ? "libcudart.so.11.0" : named("libcudart", cuda),
            named("libcublas", cuda),
            named("libcusparse", std::min(cuda, 12)),
            named("libcusolver", std::max(cuda - 1, 11)),
            named("libcufft", cuda - 1),
            named("libcudnn", cudnn)};
}

void survey_jax_plugin(Python& python, const Package& plugin, int cuda) {
    auto& survey = python.survey;
    const bool first = claim_framework(python.survey, "jax");
    survey.note("jax.cuda", std::to_string(cuda), plugin.metadata);
    const auto folder = python.environment.module(survey.host, fmt::format("jax_plugins/xla_cuda{}", cuda));
    const auto required = required_versions(survey.host, plugin, "nvidia-cudnn-").value_or("");
    const auto oldest_cudnn =
        contains(required, ">=") ? Version::parse(required.substr(required.find(">=") + 2)) : std::nullopt;
    if (folder.empty() || !oldest_cudnn)
        return survey.warn(plugin.name + " is incomplete, so JAX's libraries are not judged");
    if (first)
        survey.snapshot.facts.add({.name = "cudnn.compiled",
                                   .value = oldest_cudnn->str(),
                                   .origin = Origin::measured,
                                   .place = {plugin.metadata},
                                   .assumed = true});
    const auto opener = folder + "/xla_cuda_plugin.so";
    const bool prefers_wheels =
        contains(survey.read(folder + "/__init__.py").value_or(""), "_load_nvidia_libraries");
    open_xla_libraries(python, {"JAX", opener, jax_libraries(cuda, oldest_cudnn->part(0)), prefers_wheels},
                       first);
    note_framework_kernels(python.loaders, opener, "jax.archs");
}

std::string first_existing(const host::Host& host, const std::string& folder, std::string_view names) {
    for (const auto name : words(names)) {
        if (auto path = folder + "/" + std::string(name); host.exists(path)) return path;
    }
    return {};
}

}  // namespace

void survey_jax(Python& python) {
    const auto* library = find_package(python.packages, "jaxlib");
    if (library == nullptr) return;
    python.survey.note("jax.version", library->version, library->metadata);
    for (const int cuda : {13, 12, 11}) {
        const auto* plugin = find_package(python.packages, fmt::format("jax-cuda{}-plugin", cuda));
        if (plugin != nullptr) return survey_jax_plugin(python, *plugin, cuda);
    }
    // Before the plugins, and on conda-forge, jaxlib itself held the GPU code.
    const bool built_in = contains(library->version, "cuda") ||
                          python.survey.host.exists(python.environment.module(python.survey.host, "jaxlib") +
                                                    "/cuda/_versions.so");
    if (!built_in) python.survey.note("jax.cuda", "none", library->metadata);
}

void survey_tensorflow(Python& python) {
    auto& survey = python.survey;
    const auto folder = python.environment.module(survey.host, "tensorflow");
    for (const auto* name : {"tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tf-nightly"}) {
        const auto* package = find_package(python.packages, name);
        if (package != nullptr && !package->version.empty() && !survey.facts().has("tensorflow.version"))
            survey.note("tensorflow.version", package->version, package->metadata);
    }
    if (folder.empty() || !survey.facts().has("tensorflow.version")) return;
    const auto build_file = folder + "/python/platform/build_info.py";
    const auto build = survey.read(build_file).value_or("");
    if (keyed_text(build, "is_cuda_build") == "False" || assigned_text(build, "is_cuda_build") == "False")
        return survey.note("tensorflow.cuda", "none", build_file);

    const bool first = claim_framework(python.survey, "tensorflow");
    const auto header_path = first_existing(
        survey.host, folder + "/include",
        "third_party/gpus/cuda/cuda_config.h external/local_config_cuda/cuda/cuda/cuda_config.h");
    const auto header = header_start(survey.host, header_path);
    const auto cuda = Version::parse(header.empty() ? keyed_text(build, "cuda_version")
                                                    : defined_text(header, "TF_CUDA_VERSION"));
    if (cuda) survey.note("tensorflow.cuda", cuda->first(2).str(), header.empty() ? build_file : header_path);
    const auto cudnn_header = folder + "/include/third_party/gpus/cudnn/include/cudnn_version.h";
    if (const auto cudnn = cudnn_header_version(survey.host, cudnn_header); cudnn && first)
        survey.note("cudnn.compiled", cudnn->str(), cudnn_header);

    XlaBuild xla{"TensorFlow", first_existing(survey.host, folder,
                                              "libtensorflow_framework.so.2 libtensorflow_framework.so.1")};
    for (const std::string name : {"CUDART", "CUBLAS", "CUFFT", "CUSOLVER", "CUSPARSE", "CUDNN"}) {
        const auto number = defined_text(header, "TF_" + name + "_VERSION");
        if (!number.empty()) xla.libraries.push_back(fmt::format("lib{}.so.{}", lower(name), number));
    }
    if (xla.opener.empty() || xla.libraries.empty())
        return survey.warn(
            folder + ": the libraries that TensorFlow needs cannot be read, so only its version is judged");
    open_xla_libraries(python, xla, first);
    note_framework_kernels(
        python.loaders,
        first_existing(survey.host, folder, "libtensorflow_cc.so.2 python/_pywrap_tensorflow_internal.so"),
        "tensorflow.archs");
}

}  // namespace cuwhy::inspect
