#include "slurm/job_info.hpp"

#include <algorithm>
#include <set>

#include "inputs/listing.hpp"
#include "slurm/client.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::slurm {
namespace {

// scontrol prints several fields on a line, but a path or a name ends its line and may hold spaces.
std::string job_field(std::string_view record, std::string_view name, std::string_view ends = " \n") {
    const auto key = " " + std::string(name) + "=";
    const auto at = record.find(key);
    if (at == std::string_view::npos) return {};
    const auto value = record.substr(at + key.size());
    const auto text = value.substr(0, value.find_first_of(ends));
    return std::string(text == "(null)" ? "" : text);
}

// Which of sbatch's % signs scontrol has already replaced depends on its release.
std::string expand_output_name(std::string_view name, std::string_view record) {
    static const Pattern sign(R"(%(\d?)(.))");
    const std::map<std::string_view, std::string> values{{"j", job_field(record, "JobId")},
                                                         {"J", job_field(record, "JobId")},
                                                         {"A", job_field(record, "ArrayJobId")},
                                                         {"a", job_field(record, "ArrayTaskId")},
                                                         {"x", job_field(record, "JobName", "\n")},
                                                         {"u", job_field(record, "UserId", "(")},
                                                         {"N", job_field(record, "BatchHost")},
                                                         {"n", "0"},
                                                         {"t", "0"},
                                                         {"s", "batch"},
                                                         {"%", "%"}};
    std::string path;
    while (const auto match = sign.search(name)) {
        const auto known = values.find((*match)[2]);
        const auto value = known != values.end() ? known->second : std::string((*match)[0]);
        const auto width =
            static_cast<std::size_t>(parse_integer(value) ? parse_integer((*match)[1]).value_or(0) : 0);
        path.append(name.substr(0, name.size() - match->rest.size() - (*match)[0].size()))
            .append(width - std::min(width, value.size()), '0')
            .append(value);
        name = match->rest;
    }
    return path.append(name);
}

Result<SlurmJob> job_from_controller(const std::string& id, const std::string& answer) {
    if (contains(answer, "\nJobId="))
        return Error{"job " + id + " is an array or has several parts; name one, as in " + id + "_0 or " +
                     id + "+0"};
    const auto record = " " + answer;
    SlurmJob job{id, job_field(record, "JobId"), job_field(record, "JobState"),
                 job_field(record, "NodeList")};
    job.tasks = static_cast<int>(parse_integer(job_field(record, "NumTasks")).value_or(0));
    job.started = parse_integer(job_field(record, "StartTime")).value_or(0);
    job.folder = job_field(record, "WorkDir", "\n");
    for (const auto* stream : {"StdOut", "StdErr"}) {
        const auto path = expand_output_name(job_field(record, stream, "\n"), record);
        if (!path.empty()) job.outputs.push_back(join_path(job.folder, path));
    }
    return job;
}

// Asked apart, since before Slurm 24.05 sacct refuses these fields.
std::vector<std::string> outputs_from_accounts(const SlurmJob& job, const host::Host& host) {
    const auto answer = ask_slurm({"sacct", "--jobs=" + job.id, "--allocations", "--noheader", "--parsable2",
                                   "--delimiter=\n", "--expand-patterns", "--format=StdOut,StdErr"},
                                  host)
                            .value_or({});
    std::vector<std::string> outputs;
    for (const auto path : words(answer, "\n")) outputs.push_back(join_path(job.folder, path));
    return outputs;
}

Result<SlurmJob> job_from_accounts(const std::string& id, const host::Host& host) {
    const auto answer = ask_slurm({"sacct", "--jobs=" + id, "--allocations", "--noheader", "--parsable2",
                                   "--format=State,NodeList,Start,WorkDir"},
                                  host);
    if (!answer) return answer.error();
    const auto lines = words(*answer, "\n");
    const auto fields = split(lines.empty() ? "" : lines.back(), '|');
    if (fields.size() < 4) return Error{"sacct has no record of it"};
    SlurmJob job{.id = id,
                 .state = std::string(fields[0].substr(0, fields[0].find(' '))),  // CANCELLED by 1000
                 .node_list = std::string(fields[1].starts_with("None") ? "" : fields[1]),
                 .started = parse_integer(fields[2]).value_or(0),
                 .folder = std::string(lines.back().substr(fields[3].data() - lines.back().data()))};
    job.outputs = outputs_from_accounts(job, host);
    return job;
}

// A small number may be a rank or a seed, so it counts only as the first number of the name.
bool bears_job_id(std::string_view name, std::string_view id) {
    constexpr std::size_t kDigitsOfARareNumber = 5;
    const auto parts = words(name, "-_.+");
    const auto wanted = words(id, "_+");
    for (std::size_t at = 0; at + wanted.size() <= parts.size(); ++at) {
        auto part = parts[at];
        if (part.starts_with("job")) part.remove_prefix(3);
        if (part == wanted[0] && (wanted.size() == 1 || parts[at + 1] == wanted[1])) return true;
        const bool is_other_number = parse_integer(part) || part == "rank" || part == "task";
        if (is_other_number && wanted[0].size() < kDigitsOfARareNumber) return false;
    }
    return false;
}

}  // namespace

Result<SlurmJob> look_up_job(const std::string& id, const host::Host& host) {
    static const Pattern well_formed(R"(^\d{1,10}(?:[_+]\d{1,10})?$)");
    if (!well_formed.found_in(id))
        return Error{"--job: '" + id + "' is not a Slurm job's number, such as 4242 or 4242_7"};
    const auto answer = ask_slurm({"scontrol", "show", "job", id}, host);
    if (answer) return job_from_controller(id, *answer);
    auto job = job_from_accounts(id, host);
    if (job) return job;
    return SlurmJob{.id = id, .folder = host.current_folder(), .unknown_because = answer.error().message};
}

std::vector<std::string> files_of_job(const SlurmJob& job, const host::Host& host) {
    constexpr std::int64_t kClockSlack = 3600;
    std::vector<std::string> files;
    std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
    std::set<std::string> folders{job.folder, join_path(job.folder, "logs"), join_path(job.folder, "log")};
    for (const auto& path : job.outputs) {
        const auto info = host.stat(path);
        if (!info || info->kind != host::Kind::file) continue;
        if (seen.emplace(info->device, info->inode).second) files.push_back(path);
        folders.insert(parent_path(path));
    }
    for (const auto& folder : folders) {
        for (const auto& entry : host.list(folder).value_or({})) {
            if (!bears_job_id(entry.name, job.id) || !inputs::could_be_a_log(entry)) continue;
            const auto path = join_path(folder, entry.name);
            const auto info = host.stat(path);
            const bool is_of_this_run =
                info && info->kind != host::Kind::other && info->modified + kClockSlack >= job.started;
            const bool has_logs =
                is_of_this_run && (info->kind == host::Kind::file || inputs::holds_logs(path, host));
            if (has_logs && seen.emplace(info->device, info->inode).second) files.push_back(path);
        }
    }
    return files;
}

}  // namespace cuwhy::slurm
