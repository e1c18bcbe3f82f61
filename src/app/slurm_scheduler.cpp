#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "app/job_stacks.hpp"
#include "app/scheduler.hpp"
#include "names/signatures.hpp"
#include "read/job/last_words.hpp"
#include "slurm/job_info.hpp"
#include "slurm/survey.hpp"
#include "util/host_list.hpp"
#include "util/path.hpp"

namespace cuwhy::app {
namespace {

constexpr std::uint64_t kBytesOfLastWords = std::uint64_t{16} << 20;

// The log says the same, unless the node died or the file went elsewhere.
void add_job_state(const slurm::SlurmJob& job, Evidence& evidence) {
    using enum Stop::Reason;
    static const std::map<std::string_view, Stop::Reason> kStops{{"TIMEOUT", time_limit},
                                                                 {"DEADLINE", time_limit},
                                                                 {"PREEMPTED", preempted},
                                                                 {"NODE_FAIL", node_failed},
                                                                 {"CANCELLED", cancelled}};
    const Place place{"job " + job.id};
    const auto text = "JobState=" + job.state;
    auto& stops = evidence.job.stops;
    if (const auto stop = kStops.find(job.state); stop != kStops.end()) {
        const auto is_logged = [&](const Stop& logged) { return logged.reason == stop->second; };
        if (std::none_of(stops.begin(), stops.end(), is_logged)) stops.push_back({place, text, stop->second});
    }
    if (job.state == "OUT_OF_MEMORY") evidence.symptoms.push_back({"slurm-out-of-memory", place, text});
    evidence.job.nodes = expand_hosts(job.node_list).value_or({});
    evidence.job.tasks = job.tasks;
    evidence.facts.add({"platform", "slurm", Origin::measured});
}

// For a job that may hang: how long it has been silent, and the last words of every rank in a shared log.
void listen_for_silence(const slurm::SlurmJob& job, const host::Host& host, JobRecord& record) {
    std::map<std::string, bool> was_skimmed;
    for (const auto& process : record.processes) {
        // Some ranks may speak only in the lines that were skipped.
        if (process.place.member.empty() && !process.last_words.empty())
            was_skimmed[process.place.source] |= process.place.rank && process.lines == 0;
    }
    std::set<std::string> heard_again;
    std::vector<Process> fresh;
    std::int64_t last_write = 0;
    for (const auto& [path, skimmed] : was_skimmed) {
        const auto info = host.stat(path);
        if (!info || info->kind != host::Kind::file) continue;
        last_write = std::max(last_write, info->modified);
        if (!skimmed) continue;
        auto input = host.open(path);
        const auto window = std::min(info->size, kBytesOfLastWords / was_skimmed.size() + (64 << 10));
        auto processes =
            input ? read::read_last_words(*input->bytes, path, info->size - window) : input.error();
        if (!processes) continue;
        heard_again.insert(path);
        fresh.insert(fresh.end(), processes->begin(), processes->end());
    }
    std::map<std::string, int> last_attempt;
    for (auto& process : record.processes) {
        if (!heard_again.contains(process.place.source)) continue;
        auto& attempt = last_attempt[process.place.source];
        attempt = std::max(attempt, process.place.attempt);
    }
    for (auto& process : fresh) process.place.attempt = last_attempt[process.place.source];
    record.processes.insert(record.processes.end(), fresh.begin(), fresh.end());
    if (job.state == "RUNNING" && last_write > 0) record.seconds_silent = std::time(nullptr) - last_write;
}

Error no_output_of(const slurm::SlurmJob& job) {
    if (!job.unknown_because.empty())
        return {fmt::format("job {}: {}; and no file in {} bears its number", job.id, job.unknown_because,
                            job.folder)};
    if (job.state == "PENDING") return {"job " + job.id + " has not started yet"};
    return {fmt::format("job {} ({}) has no output {}; name its log instead", job.id, job.state,
                        job.outputs.empty() ? "in " + job.folder : "at " + job.outputs.front())};
}

class Slurm final : public Scheduler {
public:
    Slurm(SlurmOptions options, Onlooker onlooker, const host::Host& host)
        : options_(std::move(options)), onlooker_(std::move(onlooker)), host_(host) {}

    Result<Evidence> gather_job(const std::string& id,
                                const std::vector<std::string>& more_paths) const override {
        if (kOnWindows)
            return Error{"--job asks Slurm, which runs only on Linux; give the job's log files instead"};
        const auto job = slurm::look_up_job(id, host_);
        if (!job) return job.error();
        auto paths = slurm::files_of_job(*job, host_);
        const auto found = paths.size();
        for (const auto& path : more_paths) {
            const auto real = host_.real_path(path).value_or(path);
            if (std::find(paths.begin(), paths.end(), real) == paths.end()) paths.push_back(path);
        }
        if (paths.empty()) return no_output_of(*job);
        const auto read = found == 1 ? paths.front() : fmt::format("{} files and folders of it", found);
        auto evidence = inputs::read_inputs(paths, onlooker_.on_bytes, host_);
        if (!evidence) return evidence;
        add_job_state(*job, *evidence);
        if (job->state == "RUNNING" || job->state == "TIMEOUT" || job->state == "CANCELLED")
            listen_for_silence(*job, host_, evidence->job);
        if (job->state == "RUNNING") evidence->merge(stacks_of_job(*job, host_));
        if (!job->unknown_because.empty()) {
            evidence->warnings.push_back(
                fmt::format("Slurm does not know job {} ({}); read {}", id, job->unknown_because, read));
        } else {
            // Folded anew, since posted reports know only a range that ends a name.
            const auto nodes = fold_hosts(evidence->job.nodes);
            evidence->notes.push_back(fmt::format("job {} is {}{}; read {}", id, job->state,
                                                  nodes.empty() ? "" : " on " + nodes, read));
        }
        return evidence;
    }

    Result<NodeAnswers> survey_nodes(const NodeRequest& request) const override {
        if (kOnWindows)
            return Error{"fleet asks Slurm, which runs only on Linux; give it the nodes' snapshots instead"};
        auto nodes = slurm::survey_nodes({options_.partition, request.node_list, options_.srun_options,
                                          request.command(host::own_executable()), request.limit},
                                         host_);
        if (!nodes) return nodes.error();
        return NodeAnswers{std::move(*nodes)};
    }

private:
    SlurmOptions options_;
    Onlooker onlooker_;
    const host::Host& host_;
};

}  // namespace

std::unique_ptr<Scheduler> slurm_scheduler(SlurmOptions options, Onlooker onlooker, const host::Host& host) {
    return std::make_unique<Slurm>(std::move(options), std::move(onlooker), host);
}

}  // namespace cuwhy::app
