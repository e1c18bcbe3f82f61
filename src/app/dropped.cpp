#include "app/dropped.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/check.hpp"
#include "app/explain.hpp"
#include "formats/file_names.hpp"
#include "host/terminal.hpp"
#include "inputs/listing.hpp"
#include "inspect/dlls/names.hpp"
#include "inspect/projects/project.hpp"
#include "inspect/python/windows_layout.hpp"
#include "util/shell.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

bool is_dropped_to_check(const std::string& path) {
    return inspect::is_dll_name(path) || inspect::is_exe_name(path) || path.ends_with(".whl") ||
           inspect::is_project_file(path) || is_a_manifest(path, host::real()) ||
           !inspect::windows_environment_of(host::real(), path).empty();
}

std::string hint_at_file(const std::string& path) {
    if (!host::real().is(path, host::Kind::file)) return {};
    const bool is_a_snapshot = is_snapshot(host::real(), path);
    if (!is_a_snapshot && !inspect::is_project_file(path) && !path.ends_with(".prototxt")) return {};
    return fmt::format("{} is no log; `cuwhy check {}{}` judges it", path, is_a_snapshot ? "--snapshot " : "",
                       shell_quote(path, host::shell_in_use()));
}

std::string hint_at_folder(const std::string& path) {
    const auto is_passed_over = [](const host::Entry& entry) {
        return entry.kind == host::Kind::file &&
               (!inputs::could_be_a_log(entry) || formats::named_as(entry.name) == formats::Named::table);
    };
    if (std::ranges::none_of(host::real().list(path).value_or({}), is_passed_over)) return {};
    return "in a folder only logs are read; to have a hidden file, a document or a table read, name it";
}

}  // namespace

Result<DroppedReport> look_into_dropped(const std::vector<std::string>& paths) {
    const bool is_check = std::ranges::all_of(paths, is_dropped_to_check);
    auto report = is_check ? check({}, paths) : explain(paths, {.here_if_it_ran_here = true});
    if (!report) return report.error();
    return DroppedReport{std::move(*report), is_check};
}

void hint_at_unread(Report& report, const std::vector<std::string>& paths, std::uint64_t bytes_read) {
    constexpr std::uint64_t kFragment = 48;
    if (report.verdict != Verdict::none || report.failure) return;
    if (paths.empty() && bytes_read > 0 && bytes_read <= kFragment)
        report.notes.emplace_back(
            "a few words seldom tell: give the whole error, or look them up with `cuwhy about WORDS`");
    for (const auto& path : paths) {
        auto hint = host::real().is(path, host::Kind::folder) ? hint_at_folder(path) : hint_at_file(path);
        if (!hint.empty()) return report.notes.push_back(std::move(hint));
    }
}

std::optional<std::string> file_dropped_on_terminal(std::string_view typed) {
    typed = trim(typed);
    const bool is_quoted =
        typed.size() > 2 && contains("'\"", typed.substr(0, 1)) && typed.front() == typed.back();
    const auto path =
        is_quoted ? std::string(typed.substr(1, typed.size() - 2)) : replace_all(typed, "\\ ", " ");
    return !contains(path, "\n") && host::real().exists(path) ? std::optional(path) : std::nullopt;
}

}  // namespace cuwhy::app
