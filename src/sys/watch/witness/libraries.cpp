#include "watch/witness/libraries.hpp"

#include <algorithm>

#include "inspect/dlls/names.hpp"
#include "inspect/loader/versions.hpp"
#include "util/text.hpp"

namespace cuwhy::watch {

bool is_gpu_library(std::string_view path) {
    const auto name = inspect::name_on_linux(path);
    return contains(name, ".so") && (inspect::is_gpu_library(name) || name.starts_with("libtorch_cuda") ||
                                     name.starts_with("xla_cuda_plugin"));
}

std::string library_named(const std::set<std::string>& paths, std::string_view start) {
    const auto found = std::find_if(paths.begin(), paths.end(), [&](const std::string& path) {
        return inspect::name_on_linux(path).starts_with(start);
    });
    return found == paths.end() ? "" : *found;
}

Facts versions_of(const host::Host& host, const std::set<std::string>& paths) {
    Facts facts;
    std::map<Version, std::string> cudnn_releases;
    inspect::Binaries binaries(host);
    for (const auto& path : paths) {
        const auto binary = binaries.open(path);
        if (!binary) continue;
        const std::string stem(inspect::library_stem(path));
        const auto add = [&](const FactName& name, const std::string& value,
                             const std::string& subject = {}) {
            facts.add({name, value, Origin::measured, subject, {path}});
        };
        if (stem == "libcuda" && inspect::is_stub_driver(**binary)) {
            add("driver.library", path);
            add("driver.library_kind", "stub");
        }
        const auto version = inspect::library_version(**binary, path);
        if (version.empty()) continue;
        add("library.version", version, std::string(base_name(path)));
        if (const auto release = Version::parse(version); release && stem.starts_with("libcudnn_"))
            cudnn_releases[release->first(3)] = path;
        if (stem == "libnccl") add("nccl.version", version);
        // The part whose version cudnnGetVersion() gives: cuDNN 9's graph, 8's ops_infer, or 7 itself.
        if (stem == "libcudnn_graph" || stem == "libcudnn_ops_infer" ||
            (stem == "libcudnn" && version.starts_with("7.")))
            add("cudnn.version", version);
    }
    const auto main_release = facts.version("cudnn.version");
    for (const auto& [release, path] : cudnn_releases) {
        const bool is_mixed_in =
            main_release && release.part(0) == main_release->part(0) && release != main_release->first(3);
        if (is_mixed_in) facts.add({"cudnn.mixed", release.str(), Origin::measured, {}, {path}});
    }
    return facts;
}

}  // namespace cuwhy::watch
