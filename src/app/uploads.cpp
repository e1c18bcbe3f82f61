#include "app/uploads.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "answers/gather.hpp"
#include "app/check.hpp"
#include "app/fleet.hpp"
#include "app/log_text.hpp"
#include "app/upload_folder.hpp"
#include "inputs/listing.hpp"
#include "inspect/projects/project.hpp"

namespace cuwhy::app {
namespace {

bool is_for_checking(const host::Host& host, const std::string& path) {
    if (host.is(path, host::Kind::folder)) return !inputs::holds_logs(path, host);
    return inspect::is_project_file(path) || path.ends_with(".whl") || is_a_manifest(path, host);
}

MachineOptions stand_ins_of(const MachineOptions& given) {
    return {.gpus = given.gpus, .driver = given.driver, .system = given.system, .jetpack = given.jetpack};
}

// Without its machine, a binary would seem to lack every library.
Result<Report> check_uploads(UploadFolder& laid, const MachineOptions& machine) {
    for (const auto& path : laid.given) {
        if (laid.host.exists(path + "/pyvenv.cfg") || laid.host.exists(path + "/conda-meta"))
            return Error{path + ": an environment is judged by `cuwhy check`, on the machine that has it"};
    }
    const std::string about_binaries = "a binary is judged by `cuwhy check`, on the machine that loads it";
    const bool was_given_any = !laid.given.empty();
    const auto binaries = was_given_any ? remove_binaries(laid) : 0;
    if (was_given_any && laid.given.empty()) return Error{about_binaries};
    return check_beside_manifests(laid.given, {}, laid.host, [&](const auto& paths) {
        auto snapshot = describe_machine(machine, paths, laid.host);
        if (!snapshot) return snapshot;
        if (binaries > 0)
            snapshot->warnings.push_back(fmt::format("{} left out: {}", binaries, about_binaries));
        if (was_given_any && snapshot->facts.holds("os=windows"))
            snapshot->warnings.emplace_back("a project's markers and locks are read as for Linux");
        return snapshot;
    });
}

render::View view_with_lines(Report report, const UploadFolder& laid, render::Options options = {}) {
    LogTextReader reader(report);
    std::vector<std::string> shown;
    for (const auto& path : laid.given) {
        if (shown.size() < kUnquotedDocuments && !path.ends_with(".whl")) shown.push_back(path);
    }
    for (const auto& source : reader.quoted_sources()) {
        if (std::ranges::count(shown, source) == 0) shown.push_back(source);
    }
    for (const auto& path : shown) {
        const auto input = laid.host.open(path);
        if (!input) continue;
        const auto node = laid.host.nodes.find("/" + path);
        const auto* counted = node == laid.host.nodes.end()
                                  ? nullptr
                                  : dynamic_cast<const LineCounts*>(node->second.lent.get());
        if (counted != nullptr && !counted->feeds().empty()) {
            reader.read(*counted, path);
        } else {
            reader.read(*input->bytes, path);
        }
    }
    auto logs = reader.take();
    return {answers::gather(std::move(report)), std::move(logs), std::move(options), /*served=*/true};
}

Result<render::View> view_of_faults(Result<Report> report, const UploadFolder& laid,
                                    bool is_a_fleet = false) {
    if (!report) return report.error();
    render::Options options{.mode = render::Mode::independent,
                            .all_well = is_a_fleet ? "" : all_well(*report)};
    return view_with_lines(std::move(*report), laid, std::move(options));
}

}  // namespace

Result<Report> explain_uploads(const std::vector<Upload>& uploads, const UploadOptions& options) {
    const auto laid = lay_out(uploads);
    if (!laid) return laid.error();
    return explain(laid->given, {stand_ins_of(options.machine), options.tried, options.answers},
                   options.on_progress, laid->host);
}

Result<render::View> view_uploads(const std::vector<Upload>& uploads, const UploadOptions& options) {
    auto laid = lay_out(uploads);
    if (!laid) return laid.error();
    set_snapshots_apart(*laid);
    const auto& host = laid->host;
    if (laid->snapshots.size() > 1) {
        if (!laid->given.empty())
            return Error{"give one snapshot beside other files, or several by themselves to compare them"};
        return view_of_faults(compare_snapshots(laid->snapshots, host), *laid, /*is_a_fleet=*/true);
    }
    auto machine = stand_ins_of(options.machine);
    if (!laid->snapshots.empty()) machine.snapshot = laid->snapshots.front();
    if (options.is_a_project ||
        std::ranges::all_of(laid->given, [&](const auto& path) { return is_for_checking(host, path); }))
        return view_of_faults(check_uploads(*laid, machine), *laid);

    auto report =
        explain(laid->given,
                {.machine = machine, .tried = options.tried, .answers = options.answers, .has_cuwhy = false},
                options.on_progress, host);
    // What seemed a project's logs by their names was only its data.
    if (!report && report.error().code == formats::kNoLog &&
        std::ranges::any_of(laid->files, inspect::is_project_file))
        return view_of_faults(check_uploads(*laid, machine), *laid);
    if (!report) return report.error();
    if (report->verdict != Verdict::none || report->failure)
        return view_with_lines(std::move(*report), *laid);

    if (std::ranges::any_of(laid->given, [&](const auto& path) { return host.is(path, host::Kind::folder); }))
        report->notes.emplace_back("A browser leaves out a folder's symbolic links.");
    // Logs without a failure must not hide the faults of their machine.
    if (!machine.snapshot.empty()) {
        auto faults = check_snapshot(describe_machine(machine, {}, host).value_or({}));
        if (has_fault(faults)) return view_of_faults(std::move(faults), *laid);
    }
    return view_with_lines(std::move(*report), *laid);
}

}  // namespace cuwhy::app
