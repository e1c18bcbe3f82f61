#include "inspect/files/files.hpp"

#include <algorithm>
#include <set>

#include "formats/binary/ar.hpp"
#include "inspect/caffe_files.hpp"
#include "inspect/dlls/names.hpp"
#include "inspect/files/walk.hpp"
#include "inspect/loader/versions.hpp"
#include "inspect/projects/search.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

bool named_as_binary(std::string_view path) {
    return is_library_name(path) || path.ends_with(".whl") || path.ends_with(".o") || path.ends_with(".a") ||
           path.ends_with(".fatbin");
}

// Among a folder's binaries, only those that have to do with GPUs are of interest.
bool concerns_gpus(const formats::Elf& elf) {
    return !elf.damage.empty() || links_torch(elf) || elf.section(".nv_fatbin") != nullptr ||
           elf.section("__nv_relfatbin") != nullptr ||
           std::any_of(elf.needed.begin(), elf.needed.end(),
                       [](const auto& name) { return is_gpu_library(name); });
}

// Whether the file was of a known kind.
Result<bool> survey_file(Loaders& loaders, const std::string& path, const PythonSource& python, bool named) {
    auto& survey = loaders.survey;
    const auto file = open_region(survey.host, path);
    if (!file) return file.error();
    const auto head = file->read(0, 8);
    if (head.starts_with("\177ELF")) {
        const auto binary = loaders.binaries.open(path);
        if (binary && !named && !concerns_gpus((*binary)->elf)) return false;
        if (binary) survey_elf(loaders, path, *binary, python);
        if (!binary) note_unreadable(survey, {.path = path, .problem = binary.error().message});
    } else if (formats::is_static_library(head)) {
        survey_static_library(survey, path, *file);
    } else if (formats::is_fatbin(head)) {
        survey_fatbin(survey, path, *file);
    } else if (head.starts_with("PK") && (named || path.ends_with(".whl"))) {
        survey_wheel(survey, path, *file);
    } else if (is_project_file(path)) {
        if (const auto read = survey_named_project(survey, path); !read) return read.error();
    } else if (named && formats::is_pe(head)) {
        survey_pe(survey, {.path = path}, *file);
    } else if (named && (named_as_binary(path) || is_dll_name(path))) {
        note_unreadable(survey, {.path = path,
                                 .problem = head.empty() ? "it is empty"
                                                         : "it is not the kind of file that its name says"});
    } else {
        return false;
    }
    return true;
}

// Whether any of them concerns GPUs.
bool survey_windows_files(Survey& survey, const std::vector<std::string>& paths) {
    bool found = false;
    for (const auto& path : paths) {
        if (!is_dll_name(path) && !is_exe_name(path)) continue;
        const auto file = open_region(survey.host, path);
        if (file) found |= survey_pe(survey, {.path = path}, *file, true);
        if (!file) survey.warn(file.error().message);
    }
    return found;
}

Result<Done> survey_folder(Loaders& loaders, const std::string& folder, const PythonSource& python) {
    auto& survey = loaders.survey;
    if (const auto entries = survey.host.list(folder); !entries) return entries.error();
    std::set<std::string> seen;
    bool found = false;
    const auto paths = walk_files(survey, folder, {.depth = 12, .folders = 20000});
    for (const auto& path : paths) {
        const bool program =
            !contains(base_name(path), ".") || path.ends_with(".bin") || path.ends_with(".out");
        if ((!program && !named_as_binary(path)) || is_project_file(path)) continue;
        if (survey.host.is(path, host::Kind::folder) ||
            !seen.insert(survey.host.real_path(path).value_or(path)).second)
            continue;
        const auto known = survey_file(loaders, path, python, false);
        if (!known) survey.warn(known.error().message);
        found |= known.value_or(false);
    }
    found |= survey_nearest_projects(survey, folder, paths);
    // Beside anything else, they may be only what a project keeps for its Windows users.
    if (!found) {
        found = survey_windows_files(survey, paths);
    } else if (std::ranges::any_of(paths, is_dll_name) && std::ranges::none_of(paths, is_library_name)) {
        survey.warn(folder + ": its Windows binaries were not judged; name them to have that");
    }
    const auto models = survey.facts().all("caffe.model").size();
    if (const auto searched = survey_caffe(survey, folder); !searched) return searched.error();
    if (!found && survey.facts().all("caffe.model").size() == models)
        survey.warn(
            folder +
            ": no GPU binaries, wheels or Caffe models were found in it, and its own files pin no framework");
    return Done{};
}

}  // namespace

void note_unreadable(Survey& survey, FileSummary file) {
    survey.warn(file.path + (file.member.empty() ? "" : ":" + file.member) + ": " + file.problem);
    survey.snapshot.files.push_back(std::move(file));
}

void note_given(Survey& survey, Examined file) {
    const auto& summary = file.summary;
    const auto name = name_on_linux(summary.member.empty() ? summary.path : summary.member);
    const bool torch = holds_torch_kernels(name);
    if (file.code.containers != 0 && summary.problem.empty() && (torch || witnesses_cudnn_kernels(name))) {
        const auto targets = join(file.code.usual_names(), " ");
        survey.snapshot.facts.add({torch ? FactName("torch.archs") : "cudnn.archs",
                                   targets,
                                   Origin::measured,
                                   {},
                                   {summary.path, summary.member},
                                   "holds code for " + targets});
    }
    if (name.starts_with("libtorch") || name.starts_with("libc10")) file.code = {};
    const auto package = summary.path;
    note_extension(survey, std::move(file), package, "given");
}

Result<Done> survey_path(Loaders& loaders, const std::string& path, const PythonSource& python) {
    if (loaders.survey.host.is(path, host::Kind::folder)) return survey_folder(loaders, path, python);
    const auto known = survey_file(loaders, path, python, true);
    if (!known) return known.error();
    if (*known) return Done{};
    const auto is_model = survey_caffe(loaders.survey, path);
    if (!is_model) return is_model.error();
    if (*is_model) return Done{};
    return Error{path +
                 ": not a binary, a wheel, a file of pinned packages or a Caffe model. For a log, use `cuwhy "
                 "explain`."};
}

}  // namespace cuwhy::inspect
