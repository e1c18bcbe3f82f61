// bitsandbytes ships a library for each CUDA release, and loads the one that is named for PyTorch's.
#include <fmt/core.h>

#include "inspect/files/summary.hpp"
#include "inspect/python/python.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// Without its ending, since older releases have a second one for GPUs before Turing.
std::string chosen_library(const host::Host& host, const std::string& folder, const Version& cuda) {
    const auto stem = folder + "/libbitsandbytes_cuda";
    if (const auto forced = host.variable("BNB_CUDA_VERSION").value_or(""); !forced.empty())
        return stem + forced;
    const auto for_minor = [&](int minor) { return fmt::format("{}{}{}", stem, cuda.part(0), minor); };
    // Later releases make do with the nearest below, or else above.
    if (contains(host.read(folder + "/cextension.py").value_or(""), "_find_cuda_libs")) {
        constexpr int kLastMinor = 9;
        for (int step = 0; step <= kLastMinor; ++step) {
            auto path = for_minor(step <= cuda.part(1) ? cuda.part(1) - step : step);
            if (host.exists(path + ".so")) return path;
        }
    }
    return for_minor(cuda.part(1));
}

}  // namespace

bool bitsandbytes_follows_torch(const Package& package) {
    // Before, it searched the machine for a CUDA runtime.
    return package.name == "bitsandbytes" && Version::parse(package.version) >= Version{0, 41};
}

void survey_bitsandbytes(Python& python) {
    auto& survey = python.survey;
    const auto* package = find_package(python.packages, "bitsandbytes");
    const auto cuda = survey.facts().version("torch.cuda");
    if (package == nullptr || !bitsandbytes_follows_torch(*package) || !cuda || !python.with_torch) return;
    const auto folder = python.environment.module(survey.host, "bitsandbytes");
    if (folder.empty()) return;

    const auto chosen = chosen_library(survey.host, folder, *cuda);
    Process process = *python.with_torch;
    auto problems = decisive(process.open(chosen + ".so").problems);
    for (auto& problem : problems) {
        if (problem.kind == LoadProblem::Kind::missing) problem.name = std::string(base_name(problem.name));
    }
    const auto attempt = python.attempt("bitsandbytes' use of the GPU", Confidence::likely);
    survey.note("extension.package", package->name, {}, attempt.subject);
    note_load(process, attempt, problems);
    for (const auto& path : {chosen + ".so", chosen + "_nocublaslt.so"}) {
        if (const auto binary = python.loaders.binaries.open(path); binary && problems.empty())
            note_extension(survey, examine((*binary)->elf, path, 0), package->name, "runtime");
    }
}

}  // namespace cuwhy::inspect
