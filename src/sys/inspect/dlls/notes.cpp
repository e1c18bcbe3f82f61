#include "inspect/dlls/notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "inspect/dlls/names.hpp"
#include "inspect/loader/versions.hpp"
#include "inspect/machine/machine.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// WSL shows Windows's drives under /mnt.
std::string as_on_windows(const std::string& path) {
    static const Pattern mounted("^/mnt/([a-z])(/.*)$");
    const auto match = mounted.search(path);
    if (!match) return shown_path(path);
    return shown_path(static_cast<char>((*match)[1][0] - 'a' + 'A') + (":" + std::string((*match)[2])));
}

void note_other_copies(const DllProcess& process, const Attempt& attempt, const DllProblem& problem) {
    static const Pattern numbered(R"(^(\w+?64_)[\d_]+\.dll$)", Pattern::Case::any);
    auto& files = process.files();
    auto folders = attempt.spare_folders;
    folders.insert(folders.end(), process.path.begin(), process.path.end());
    // Any program's folder on PATH may hold an old copy of these.
    if (is_vc_runtime(problem.name)) return;
    for (const auto& folder : folders) {
        const auto path = files.find(folder, problem.name);
        if (const auto copy = files.open(path); copy && (*copy)->pe.cpu == "x86_64")
            return files.survey.note("library.elsewhere", path, {}, attempt.subject);
    }
    const auto family = numbered.search(problem.name);
    for (const auto& folder : family ? folders : std::vector<std::string>()) {
        for (const auto& entry : files.survey.host.list(folder).value_or({})) {
            if (entry.name.starts_with((*family)[1]) && entry.name.ends_with(".dll") &&
                entry.name != problem.name)
                return files.survey.note("library.other_version", entry.name, {}, attempt.subject);
        }
    }
}

void note_dll_problem(const DllProcess& process, const Attempt& attempt, const DllProblem& problem) {
    auto& survey = process.files().survey;
    const auto& subject = attempt.subject;
    const auto user = problem.user.empty() ? std::string("it") : std::string(base_name(problem.user));
    const auto library = as_on_windows(problem.library);
    switch (problem.kind) {
        case DllProblem::Kind::missing:
            survey.quote(
                "library.missing", problem.name, subject, problem.user,
                fmt::format("{} needs {}, which is in none of the folders that are searched{} (error 126)",
                            user, problem.name,
                            problem.search == DllSearch::safe ? "; PATH is not among them" : ""));
            return note_other_copies(process, attempt, problem);
        case DllProblem::Kind::damaged:
            return survey.quote("library.damaged", problem.library, subject, {},
                                fmt::format("{}: {} (error 193)", library, problem.detail));
        case DllProblem::Kind::symbol:
            survey.quote(
                "symbol.undefined", problem.detail, subject, problem.user,
                fmt::format("{} needs {}, which {} lacks (error 127)", user, problem.detail, library));
            survey.note("symbol.user", problem.user, {}, subject);
            return survey.note("library.provider", problem.library, {}, subject);
        case DllProblem::Kind::outdated:
            return survey.quote(
                "library.outdated", problem.library, subject, problem.user,
                fmt::format(
                    "{} needs a later Visual C++ runtime than {}, which is {} (error 1114, or a crash)", user,
                    library, problem.detail));
    }
}

}  // namespace

DllProblems decisive(DllProblems problems) {
    std::set<std::string> seen;
    std::erase_if(problems, [&](const DllProblem& problem) {
        return is_driver_dll(problem.name) || !seen.insert(lower(problem.name)).second;
    });
    // Windows finds all the files before it binds or starts any.
    std::ranges::stable_sort(problems, {}, &DllProblem::kind);
    const auto first_unbound =
        std::ranges::find_if(problems, [](const auto& one) { return one.kind >= DllProblem::Kind::symbol; });
    if (!problems.empty()) problems.erase(std::max(first_unbound, problems.begin() + 1), problems.end());
    return problems;
}

void note_dll_load(const DllProcess& process, const Attempt& attempt, const DllProblems& problems) {
    auto& survey = process.files().survey;
    auto confidence = attempt.confidence;
    // It fails only once a mutex is locked.
    if (!problems.empty() && problems[0].kind == DllProblem::Kind::outdated)
        confidence = std::min(confidence, Confidence::likely);
    survey.note("load.state", problems.empty() ? "ok" : failure_word(confidence), {}, attempt.subject);
    if (!problems.empty() && problems[0].search == DllSearch::safe)
        survey.state("load.ignores=path", {}, attempt.subject);
    for (const auto& problem : problems) note_dll_problem(process, attempt, problem);
}

void note_gpu_dlls(const DllProcess& process) {
    auto& survey = process.files().survey;
    for (const auto& one : process.loaded()) {
        if (!one.dll || !is_gpu_dll(one.name) || survey.facts().holds("library.path", one.path)) continue;
        const std::string name(base_name(one.path));
        survey.note("library.path", one.path, {}, name);
        if (const auto version = one.dll->version(); !version.empty())
            survey.note("library.version", version, one.path, name);
    }
}

void locate_needed(const DllProcess& process, std::vector<Needed>& needed) {
    for (auto& one : needed) {
        if (one.is_delayed || is_part_of_windows(one.name)) continue;
        const auto* found = process.find(one.name);
        one.found_by = found != nullptr ? found->found_by : "";
        if (found != nullptr) one.path = found->path;
        if (found != nullptr && found->dll) one.version = found->dll->version();
    }
}

std::vector<std::string> toolkit_dll_folders(const host::Host& host) {
    std::vector<std::string> folders;
    auto toolkits = installed_toolkits(host);
    if (const auto named = host.variable("CUDA_PATH")) toolkits.insert(toolkits.begin(), normal_path(*named));
    for (const auto& toolkit : toolkits)
        folders.insert(folders.end(), {toolkit + "/bin", toolkit + "/bin/x64"});
    // cuDNN's has a folder for each CUDA.
    const auto cudnn =
        normal_path(host.variable("PROGRAMFILES").value_or("C:/Program Files") + "/NVIDIA/CUDNN");
    for (const auto& release : host.list(cudnn).value_or({})) {
        const auto bin = cudnn + "/" + release.name + "/bin";
        folders.push_back(bin);
        for (const auto& cuda : host.list(bin).value_or({})) {
            if (cuda.kind == host::Kind::folder)
                folders.insert(folders.end(), {bin + "/" + cuda.name, bin + "/" + cuda.name + "/x64"});
        }
    }
    return folders;
}

void spell_paths_for_windows(Snapshot& snapshot) {
    for (Fact fact : std::exchange(snapshot.facts, {})) {
        if (!fact.name.starts_with("env.")) fact.value = as_on_windows(fact.value);
        fact.subject = shown_path(fact.subject);
        fact.place.source = shown_path(fact.place.source);
        snapshot.facts.add(std::move(fact));
    }
    for (auto& file : snapshot.files) {
        file.path = shown_path(file.path);
        for (auto& needed : file.needed) needed.path = shown_path(needed.path);
    }
}

}  // namespace cuwhy::inspect
