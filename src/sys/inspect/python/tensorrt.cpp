// TensorRT's bindings are one wheel and its libraries another, which loads all of its own when imported.
#include <algorithm>

#include "inspect/python/python.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// The wheels for each CUDA write the same files.
void note_cuda_of_libraries(Python& python) {
    static const Pattern wheel(R"(^tensorrt-cu(\d\d)-libs$)");
    auto& survey = python.survey;
    for (const auto& package : python.packages) {
        const auto named = package.name.starts_with("tensorrt") ? wheel.search(package.name) : std::nullopt;
        const auto overwritten = [&](const PackageFile& file) {
            const auto* owner = survey.facts().best("library.overwritten", file.path);
            return owner != nullptr && owner->value != package.name;
        };
        if (!named || std::ranges::any_of(package.libraries, overwritten)) continue;
        survey.note("extension.package", "tensorrt", {}, package.metadata);
        survey.state("extension.role=runtime", {}, package.metadata);
        survey.note("extension.cuda", std::string((*named)[1]), package.metadata, package.metadata);
    }
}

}  // namespace

void survey_tensorrt(Python& python) {
    const auto& host = python.survey.host;
    // NVIDIA's archives and Debian packages have the bindings in the package itself.
    auto folder = python.environment.module(host, "tensorrt_bindings");
    if (folder.empty()) folder = python.environment.module(host, "tensorrt");
    if (folder.empty() || !host.exists(folder + "/tensorrt.so")) return;

    Process process = python.started;
    if (const auto libraries = python.environment.module(host, "tensorrt_libs"); !libraries.empty()) {
        for (const auto& entry : python.survey.list(libraries)) {
            if (is_library_name(entry.name))
                process.open(libraries + "/" + entry.name, 0, Process::Scope::unchecked);
        }
    }
    // What that wheel holds is taken on trust, so these are the needs of the bindings and of other copies.
    const auto problems =
        decisive(process.open(folder + "/tensorrt.so", 0, Process::Scope::unchecked).problems);
    const auto attempt = python.attempt("import tensorrt", Confidence::likely);
    python.survey.note("extension.package", "tensorrt", {}, attempt.subject);
    note_load(process, attempt, problems);
    note_cuda_of_libraries(python);
}

}  // namespace cuwhy::inspect
