#include "inspect/inspect.hpp"

#include <algorithm>
#include <utility>

#include "inspect/files/files.hpp"
#include "inspect/images/image.hpp"
#include "inspect/machine/machine.hpp"
#include "inspect/path_setters.hpp"
#include "inspect/project_manager.hpp"
#include "inspect/python/windows_python.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

Result<Done> survey_paths(Loaders& loaders, const Request& request, std::optional<Python>& python) {
    auto& survey = loaders.survey;
    bool looked = python.has_value();
    const auto active_python = [&]() -> Python* {
        if (!std::exchange(looked, true)) {
            // Only the extension is in question, so what is wrong with the environment stays out of the
            // snapshot.
            const Snapshot before = survey.snapshot;
            survey_torch(python.emplace(loaders, active_environment(survey, request.image)));
            const Facts learnt = std::exchange(survey.snapshot, before).facts;
            for (const auto& name : FactNameList{"torch.version", "torch.cuda"}) {
                if (const auto* fact = learnt.best(name)) survey.snapshot.facts.add(*fact);
            }
        }
        return &*python;
    };
    for (const auto& path : request.paths) {
        if (const auto read = survey_path(loaders, path, active_python); !read) return read;
        note_project_manager(survey, path, Evident::by_any_file);
    }
    return Done{};
}

// As when the wrong folder was named.
void warn_if_nothing_to_judge(Survey& survey, const std::string& env) {
    const auto is_for_gpus = [&](const Fact& fact) {
        if (fact.name.starts_with("toolkit.")) return env.empty();
        return fact.name != "package.numpy" &&
               fact.name.starts_with_any(
                   {"package.", "torch.", "tensorflow.", "jax.", "extension.", "load.", "image."});
    };
    if (std::ranges::none_of(survey.facts(), is_for_gpus))
        survey.warn((env.empty() ? "the image" : env) +
                    " has no GPU package that cuwhy knows, so there was little to judge");
}

}  // namespace

Result<Snapshot> take_snapshot(const host::Host& host, const Request& request) {
    if (std::ranges::any_of(request.paths,
                            [&](const auto& path) { return images::may_be_an_image(host, path); }))
        return images::snapshot_of_image(host, request);
    if (request.paths.size() == 1 && request.env.empty() &&
        (is_environment(host, request.paths[0]) || holds_packages(host, request.paths[0]))) {
        auto whole = request;
        whole.env = std::exchange(whole.paths, {})[0];
        whole.software = true;
        return take_snapshot(host, whole);
    }
    Survey survey(host);
    if (!request.hardware && !request.software && request.paths.empty()) return survey.snapshot;
    if (!request.cpu.empty()) survey.projects_cpu = request.cpu;
    Loaders loaders(survey);
    survey.snapshot.host = host.host_name();
    survey_variables(survey);
    if (request.hardware) survey_hardware(loaders, request);
    if (!request.paths.empty()) survey.snapshot.facts = only_for_files(survey.facts());

    survey_path_setters(survey);

    std::optional<Python> python;
    bool is_for_windows = kOnWindows;
    if (request.software) {
        auto environment = request.env.empty() ? active_environment(survey, request.image)
                                               : named_environment(survey, request.env);
        if (!environment) return environment.error();
        survey_toolkits(survey, environment->prefix);
        is_for_windows |= !environment->home.empty();
        if (!environment->home.empty()) {
            survey_windows_python(survey, std::move(*environment));
        } else if (!environment->prefix.empty()) {
            survey_python(python.emplace(loaders, std::move(*environment)));
        } else if (kOnWindows) {
            survey.warn(
                "no Python was found: drop an application's folder on cuwhy.exe, or name it with --env");
        }
    }
    if (request.software && request.paths.empty() && (request.image || !request.env.empty()))
        warn_if_nothing_to_judge(survey, request.env);
    if (const auto read = survey_paths(loaders, request, python); !read) return read.error();
    if (is_for_windows) spell_paths_for_windows(survey.snapshot);
    return std::move(survey.snapshot);
}

bool is_about_hardware(const Fact& fact) {
    return fact.subject == "libcuda.so.1" ||
           fact.name.starts_with_any({"gpu.", "driver.", "pci.", "kernel.", "device.", "nvml.",
                                      "fabric_manager.", "xid", "sxid", "rdma.", "host.", "jit_cache.",
                                      "platform", "jetpack.", "l4t.", "env.CUDA_VISIBLE_DEVICES"});
}

Facts only_for_files(const Facts& facts) {
    Facts kept;
    for (const auto& fact : facts) {
        if (fact.name.starts_with_any({"gpu.name", "gpu.capability", "gpu.memory.total", "driver.version",
                                       "driver.cuda", "env.LD_", "host.cpu", "os", "platform", "l4t."}))
            kept.add(fact);
    }
    return kept;
}

}  // namespace cuwhy::inspect
