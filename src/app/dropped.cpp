#include "app/dropped.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/check.hpp"
#include "app/explain.hpp"
#include "host/terminal.hpp"
#include "inspect/dlls/names.hpp"
#include "inspect/projects/project.hpp"
#include "inspect/python/windows_layout.hpp"
#include "util/shell.hpp"

namespace cuwhy::app {
namespace {

bool is_dropped_to_check(const std::string& path) {
    return inspect::is_dll_name(path) || inspect::is_exe_name(path) || path.ends_with(".whl") ||
           inspect::is_project_file(path) || is_a_manifest(path, host::real()) ||
           !inspect::windows_environment_of(host::real(), path).empty();
}

}  // namespace

Result<DroppedReport> look_into_dropped(const std::vector<std::string>& paths) {
    const bool is_check = std::ranges::all_of(paths, is_dropped_to_check);
    auto report = is_check ? check({}, paths) : explain(paths, {.here_if_it_ran_here = true});
    if (!report) return report.error();
    return DroppedReport{std::move(*report), is_check};
}

void point_to_check(Report& report, const std::vector<std::string>& paths) {
    if (report.verdict != Verdict::none || report.failure) return;
    for (const auto& path : paths) {
        if (!host::real().is(path, host::Kind::file)) continue;
        const bool is_a_snapshot = is_snapshot(host::real(), path);
        if (!is_a_snapshot && !inspect::is_project_file(path)) continue;
        report.notes.push_back(fmt::format("{} is no log; `cuwhy check {}{}` judges it", path,
                                           is_a_snapshot ? "--snapshot " : "",
                                           shell_quote(path, host::shell_in_use())));
        return;
    }
}

}  // namespace cuwhy::app
