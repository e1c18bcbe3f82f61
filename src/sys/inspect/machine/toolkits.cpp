#include <algorithm>
#include <set>

#include "inspect/defines.hpp"
#include "inspect/machine/machine.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

std::string toolkit_header(const host::Host& host, const std::string& folder, const std::string& name) {
    const auto cpu = host.cpu() == "aarch64" ? "sbsa" : host.cpu();
    for (const auto& below : {std::string("/include/"), "/targets/" + cpu + "-linux/include/"}) {
        if (host.exists(folder + below + name)) return folder + below + name;
    }
    return {};
}

// From its headers: running nvcc would be executing what we inspect.
std::optional<Version> toolkit_version(Survey& survey, const std::string& folder) {
    const auto code = defined_number(header_start(survey.host, toolkit_header(survey.host, folder, "cuda.h")),
                                     "CUDA_VERSION");
    if (code) return Version{*code / 1000, *code % 1000 / 10};
    for (const auto* name : {"/version.json", "/version.txt"}) {
        const auto text = survey.read(folder + name).value_or("");
        const auto version =
            Version::parse(text.substr(std::min(text.size(), text.find_first_of("0123456789")), 20));
        if (version) return version->first(2);
    }
    return std::nullopt;
}

// Each keeps its private files in a folder named after its version; GCC's is only the major since 7.
std::optional<Version> compiler_version(const host::Host& host, const std::string& program,
                                        const std::string& family) {
    const auto real = host.real_path(program).value_or(program);
    const auto name = base_name(real);
    if (const auto named = Version::parse(name.substr(name.rfind('-') + 1))) return named;
    const auto home = parent_path(parent_path(real)) + "/lib/" + family;
    std::set<Version> versions;
    for (const auto& entry : host.list(home).value_or({})) {
        if (const auto version = Version::parse(entry.name)) versions.insert(*version);
        for (const auto& below : host.list(home + "/" + entry.name).value_or({})) {
            if (const auto version = Version::parse(below.name)) versions.insert(*version);
        }
    }
    return versions.size() == 1 ? std::optional(*versions.begin()) : std::nullopt;
}

void note_compilers(Survey& survey) {
    const auto& host = survey.host;
    const auto chosen = host.variable("NVCC_CCBIN").value_or("");
    for (const std::string family : {"gcc", "clang"}) {
        const bool is_chosen = !chosen.empty() && contains(chosen, "clang") == (family == "clang");
        if (!chosen.empty() && !is_chosen) continue;
        const auto program = is_chosen && contains(chosen, "/")
                                 ? chosen
                                 : host.which(is_chosen ? chosen : family).value_or("");
        // nvcc takes GCC unless it is told otherwise.
        if (program.empty() || survey.facts().has("compiler.gcc")) continue;
        if (const auto version = compiler_version(host, program, family))
            survey.note(FactName::of("compiler.", family), version->str(), program);
    }
}

void note_system_cudnn(Survey& survey, const std::string& toolkit) {
    for (const auto& header :
         {toolkit_header(survey.host, toolkit, "cudnn_version.h"),
          std::string("/usr/include/cudnn_version.h"), toolkit_header(survey.host, toolkit, "cudnn.h"),
          std::string("/usr/include/cudnn.h")}) {
        if (const auto version = cudnn_header_version(survey.host, header))
            return survey.note("cudnn.system", version->str(), header);
    }
}

// The folders below `folder`, `depth` steps down.
std::vector<std::string> folders_below(const host::Host& host, const std::string& folder, int depth) {
    if (depth == 0) return {folder};
    std::vector<std::string> found;
    for (const auto& entry : host.list(folder).value_or({})) {
        for (auto& below : folders_below(host, join_path(folder, entry.name), depth - 1))
            found.push_back(std::move(below));
    }
    return found;
}

// The one on PATH, or else the newest, which a build would take. Toolset 14.44 has the _MSC_VER 1944.
void note_visual_cpp(Survey& survey) {
    static const Pattern toolset(R"(/VC/Tools/MSVC/14\.(\d\d)\.)", Pattern::Case::any);
    const auto& host = survey.host;
    std::vector<std::string> candidates{host.which("cl").value_or("")};
    for (const auto* programs : {"PROGRAMFILES", "PROGRAMFILES(X86)"}) {
        const auto studios = normal_path(host.variable(programs).value_or("") + "/Microsoft Visual Studio");
        for (const auto& edition : folders_below(host, studios, 2)) {
            for (auto& one : folders_below(host, edition + "/VC/Tools/MSVC", 1))
                candidates.push_back(std::move(one));
        }
    }
    if (!candidates[0].empty()) candidates.resize(1);
    std::pair<std::string, std::string> newest;
    for (const auto& path : candidates) {
        if (const auto match = toolset.search(path))
            newest = std::max(newest, {"19" + std::string((*match)[1]), path});
    }
    if (!newest.first.empty()) survey.note("compiler.msvc", newest.first, newest.second);
}

}  // namespace

std::vector<std::string> installed_toolkits(const host::Host& host) {
    if (const auto programs = host.variable("PROGRAMFILES"); programs && kOnWindows)
        return folders_below(host, normal_path(*programs + "/NVIDIA GPU Computing Toolkit/CUDA"), 1);
    std::vector<std::string> folders;
    for (const auto* parent : {"/usr/local", "/opt"}) {
        for (const auto& entry : host.list(parent).value_or({})) {
            if (entry.name.starts_with("cuda")) folders.push_back(join_path(parent, entry.name));
        }
    }
    return folders;
}

void survey_toolkits(Survey& survey, const std::string& prefix) {
    const auto& host = survey.host;
    // In the order in which PyTorch looks when it builds an extension.
    std::vector<std::string> folders{host.variable("CUDA_HOME").value_or(""),
                                     host.variable("CUDA_PATH").value_or("")};
    const auto* nvcc_in_it = kOnWindows ? "/bin/nvcc.exe" : "/bin/nvcc";
    const auto in_environment = kOnWindows ? prefix + "/Library" : prefix;
    if (host.exists(in_environment + nvcc_in_it)) folders.push_back(in_environment);
    if (const auto nvcc = host.which("nvcc")) folders.push_back(parent_path(parent_path(*nvcc)));
    for (auto& folder : installed_toolkits(host)) folders.push_back(std::move(folder));

    std::set<std::string> seen;
    for (const auto& folder : folders) {
        if (folder.empty() || !host.exists(folder + nvcc_in_it) ||
            !seen.insert(host.real_path(folder).value_or(folder)).second)
            continue;
        const auto version = toolkit_version(survey, folder);
        if (!version) continue;
        if (survey.facts().has("toolkit.path")) {
            survey.note("toolkit.other", version->str(), {}, folder);
            continue;
        }
        survey.note("toolkit.path", folder);
        survey.note("toolkit.version", version->str(), folder);
    }
    note_system_cudnn(survey, std::string(survey.facts().value("toolkit.path")));
    (kOnWindows ? note_visual_cpp : note_compilers)(survey);
}

std::vector<std::string> toolkit_library_folders(const host::Host& host) {
    auto toolkits = installed_toolkits(host);
    for (const auto* name : {"CUDA_HOME", "CONDA_PREFIX"}) {
        if (const auto folder = host.variable(name)) toolkits.push_back(*folder);
    }
    std::vector<std::string> folders;
    for (const auto& toolkit : toolkits) {
        for (const auto* below : {"/lib64", "/lib", "/extras/CUPTI/lib64"})
            folders.push_back(toolkit + below);
    }
    return folders;
}

}  // namespace cuwhy::inspect
