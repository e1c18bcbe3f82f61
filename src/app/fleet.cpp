#include "app/fleet.hpp"

#include <algorithm>
#include <set>

#include "app/machine.hpp"
#include "conclude/conclude.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

using Nodes = std::vector<reason::Node>;

Result<std::vector<std::string>> list_snapshots(const std::vector<std::string>& paths,
                                                const host::Host& host) {
    std::vector<std::string> files;
    for (const auto& path : paths) {
        const auto info = path == "-" ? host::FileInfo{} : host.stat(path);
        if (!info) return info.error();
        if (info->kind != host::Kind::folder) {
            files.push_back(path);
            continue;
        }
        const auto entries = host.list(path);
        if (!entries) return entries.error();
        const auto before = files.size();
        for (const auto& entry : *entries) {
            const auto file = join_path(path, entry.name);
            if (!entry.name.starts_with('.') && host.is(file, host::Kind::file)) files.push_back(file);
        }
        if (files.size() == before) return Error{path + ": the folder holds no snapshots"};
    }
    return files;
}

Result<Nodes> load_nodes(const std::vector<std::string>& paths, const host::Host& host) {
    const auto files = list_snapshots(paths, host);
    if (!files) return files.error();
    Nodes nodes;
    std::map<std::string, int> namesakes;
    for (const auto& file : *files) {
        auto snapshot = load_snapshot(file, host);
        if (snapshot && snapshot->facts.empty()) snapshot = Error{file + ": the snapshot has no facts"};
        if (snapshot) {
            nodes.push_back({.host = snapshot->host,
                             .facts = std::move(snapshot->facts),
                             .warnings = std::move(snapshot->warnings)});
        } else {
            nodes.push_back({"", {}, "unreadable", snapshot.error().message});
        }
        ++namesakes[nodes.back().host];
    }
    // Containers and simulated nodes share a host name; then the files tell them apart.
    const auto stem_of = [](std::string_view file) {
        auto name = base_name(file);
        if (name.ends_with(".json")) name.remove_suffix(std::string_view(".json").size());
        return std::string(name);
    };
    std::map<std::string, int> stems;
    for (const auto& file : *files) ++stems[stem_of(file)];
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        const auto& file = (*files)[index];
        auto& name = nodes[index].host;
        if (name.empty() || namesakes[name] > 1) name = stems[stem_of(file)] > 1 ? file : stem_of(file);
    }
    return nodes;
}

Result<Report> report_on(NodeAnswers answers) {
    auto& nodes = answers.nodes;
    if (std::none_of(nodes.begin(), nodes.end(), [](const auto& node) { return node.status.empty(); })) {
        std::string message = "no node gave a snapshot";
        std::set<std::string_view> told;
        for (const auto& node : nodes) {
            if (told.insert(node.status).second)
                message += "; " + node.host + " is " + node.status + ": " + node.problem;
        }
        return Error{std::move(message)};
    }
    auto inquiry = reason::compare_nodes(std::move(nodes));
    inquiry.kubectl = answers.kubectl;
    inquiry.record.warnings.insert(inquiry.record.warnings.begin(), answers.warnings.begin(),
                                   answers.warnings.end());
    return conclude::conclude(std::move(inquiry));
}

}  // namespace

Result<Report> compare_snapshots(const std::vector<std::string>& paths, const host::Host& host) {
    auto nodes = load_nodes(paths, host);
    return nodes ? report_on({std::move(*nodes)}) : nodes.error();
}

Result<Report> survey_fleet(const Scheduler& scheduler, const NodeRequest& request) {
    auto answers = scheduler.survey_nodes(request);
    return answers ? report_on(std::move(*answers)) : answers.error();
}

}  // namespace cuwhy::app
